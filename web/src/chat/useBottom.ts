import { useEffect, useRef } from "react";

/** Keeps a growing chat at its end, until the reader scrolls up or opens something. */
export function useBottom() {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const follows = useRef(true);

  useEffect(() => {
    const [outer, inner] = [scroller.current, content.current];
    if (!outer || !inner) return;
    let top = 0;
    outer.onscroll = () => {
      const isAtEnd = outer.scrollHeight - outer.scrollTop - outer.clientHeight < 8;
      follows.current = isAtEnd || (follows.current && outer.scrollTop >= top);
      top = outer.scrollTop;
    };
    outer.onclick = (event) => {
      if ((event.target as Element).closest("[aria-expanded]")) follows.current = false;
    };
    const sizes = new ResizeObserver(() => follows.current && outer.scrollTo(0, outer.scrollHeight));
    sizes.observe(inner);
    sizes.observe(outer);
    return () => sizes.disconnect();
  }, []);

  function toBottom() {
    follows.current = true;
    scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }

  return { scroller, content, toBottom };
}
