import { useEffect, useRef } from "react";

const ABOVE_A_QUESTION = 12;

/** Follows a growing chat until the reader scrolls up or opens something, but never past the last question. */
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
    const sizes = new ResizeObserver(() => {
      const last = inner.lastElementChild?.getBoundingClientRect();
      if (!follows.current || !last) return;
      outer.scrollBy(0, Math.max(0, last.top - outer.getBoundingClientRect().top - ABOVE_A_QUESTION));
    });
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
