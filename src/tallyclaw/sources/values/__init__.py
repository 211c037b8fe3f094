"""From text to numbers and dates. Python looks at some cells and writes SQL, which converts and checks them all."""
