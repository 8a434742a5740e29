// Rating a reply, or one memory's place in it.

import { call, item } from "./api.js";
import { clip, h, icon } from "./dom.js";
import { button, toast } from "./widgets.js";

/** `rated` is the request or, with `memory`, that memory. Its `rating` keeps the verdict across redraws. */
export function thumbs(who, id, rated, memory) {
  const buttons = ["up", "down"].map((rating) => {
    const label = memory ? `Thumbs ${rating}: ${clip(rated.text)}` : `Thumbs ${rating}`;
    const rate = async (event) => {
      const pressed = event.currentTarget;
      await call("POST", `${item("requests", id)}/feedback`, who, { rating, memory });
      rated.rating = rating;
      for (const one of buttons) one.setAttribute("aria-pressed", one === pressed);
      toast("Feedback recorded.");
    };
    return button(icon(rating), rate, `quiet.thumb.${rating}`, {
      "aria-label": label,
      title: `Thumbs ${rating}`,
      "aria-pressed": String(rated.rating === rating),
    });
  });
  return h("span.thumbs", buttons);
}
