/** A link could not carry the token, so a file is fetched first and then handed to the browser. */
export async function save(pending: Promise<{ data?: Blob }>, name: string) {
  const address = URL.createObjectURL((await pending).data as Blob);
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
