import { Fragment } from "react";

/** Names beside their values. One that has no value is left out. */
export function Terms({ terms }: { terms: [name: string, value: string | false | 0 | null][] }) {
  return (
    <dl className="terms">
      {terms.map(
        ([name, value]) =>
          !!value && (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd className="words">{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}
