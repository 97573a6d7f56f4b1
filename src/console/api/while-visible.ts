/**
 * Runs the task whenever the tab is shown, and aborts it when the tab is hidden. A browser gives all of a site's tabs
 * six connections together, so hidden ones must not hold streams open. Returns the way to stop.
 */
export function whileVisible(task: (signal: AbortSignal) => Promise<void>): () => void {
  let current: AbortController | undefined;
  function update(): void {
    current?.abort();
    if (document.hidden) return;
    current = new AbortController();
    void task(current.signal);
  }
  update();
  document.addEventListener('visibilitychange', update);
  return () => {
    document.removeEventListener('visibilitychange', update);
    current?.abort();
  };
}

/** Ends early when the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(end, signal.aborted ? 0 : ms);
    signal.addEventListener('abort', end);
    function end(): void {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      resolve();
    }
  });
}
