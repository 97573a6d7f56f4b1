import { useLayoutEffect, useRef } from 'preact/hooks';

/** Keeps a scrolling box at its end while its content grows, unless the reader has scrolled up. */
export function useStickyEnd(): { ref: { current: HTMLDivElement | null }; onScroll: () => void; toEnd: () => void } {
  const ref = useRef<HTMLDivElement>(null);
  const place = useRef({ sticks: true, top: 0 }).current;
  useLayoutEffect(() => {
    const box = ref.current;
    const observer = new ResizeObserver(() => place.sticks && box?.scrollTo(0, box.scrollHeight));
    if (box?.firstElementChild) observer.observe(box.firstElementChild);
    return () => observer.disconnect();
  }, []);

  function onScroll(): void {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = ref.current ?? {};
    place.sticks = scrollHeight - scrollTop - clientHeight < 40 || (place.sticks && scrollTop >= place.top);
    place.top = scrollTop;
  }

  return { ref, onScroll, toEnd: () => (place.sticks = true) };
}
