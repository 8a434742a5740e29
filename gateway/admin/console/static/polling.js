// Keeping a page up to date for as long as it is open.

import { redraw } from "./widgets.js";

const SECONDS = 2;

let visit = new AbortController();
addEventListener("page-left", () => {
  visit.abort();
  visit = new AbortController();
});

/** Call it before a page's first await. What it returns does nothing once that page is left. */
export function thisPage() {
  const { signal } = visit;
  return {
    /** Calls `look` again and again, until it returns false. A hidden tab rests, and a failure waits for next time. */
    async poll(look, seconds = SECONDS) {
      while (true) {
        await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
        if (signal.aborted) return;
        if (!document.hidden && (await look().catch(() => true)) === false) return;
      }
    },
    /** Puts the page's state in its address, for Back and for a reload. */
    remember: (address) => signal.aborted || history.replaceState(null, "", address),
  };
}

/** `draw`, but only when its argument differs from the last, so that nothing flickers or loses its selection. */
export function onChange(draw) {
  let last;
  return (value) => {
    if (last !== (last = JSON.stringify(value))) draw(value);
  };
}

/** Redraws `box`. What was unfolded stays so, and a fold keeps the keyboard's place. */
export function keepingFolds(box, children) {
  const summaries = () => [...box.querySelectorAll("summary")];
  const open = summaries().map((one) => one.parentElement.open);
  const place = summaries().indexOf(document.activeElement);
  redraw(box, children);
  for (const [at, one] of summaries().entries()) one.parentElement.open = open[at] ?? false;
  summaries()[place]?.focus({ preventScroll: true });
}
