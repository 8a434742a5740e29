// What the pages on a user's memories, instructions and conversations share.

import { clip, h, href } from "./dom.js";
import { ask, badge, button, said, toast } from "./widgets.js";

const AUTHORS = { operator: "The operator", user: "The user", agent: "An agent", miner: "Mining" };

export const author = (one) => AUTHORS[one.author];

/** In quotes where a space at either end would not show. */
export const userId = (id) => said(id === id.trim() ? id : `“${id}”`);

/** Two apps can have the same user id. */
export const userOfApp = ({ user, app }) => [
  h("strong", userId(user)),
  app && [" of the app ", h("strong", said(app))],
];

/** One of a row's buttons, which a screen reader can tell from the next row's. */
export const control = (verb, text, work, kind = "quiet") =>
  button(verb, work, kind, { "aria-label": `${verb}: ${clip(text)}` });

export const projectName = (id) => id.split(/[/\\]/).findLast(Boolean) ?? id;

export const conversationLink = (who, id, message, label) =>
  h("a", { href: href("conversation", { ...who, id, message }) }, label);

/** The limits on where an item holds. Empty if it holds everywhere. */
export const limits = (who, { scope, project, conversation, context_hints: topics }) =>
  [
    scope && ["scope ", said(scope)],
    project && ["project ", h("span.said", { title: project }, projectName(project))],
    conversation && conversationLink(who, conversation, undefined, "one conversation"),
    topics?.length && ["the topics ", said(topics.join(", "))],
  ]
    .filter(Boolean)
    .map((limit, at) => [at ? ", " : "Only in ", limit]);

export const sensitivity = ({ sensitive }) => sensitive && badge(`sensitive: ${sensitive}`, "warn");

/** The small print under a row's text. */
export function note(...parts) {
  const present = parts.filter((part) => part && part.length !== 0);
  return (
    present.length > 0 &&
    h(
      "p.hint.note",
      present.map((part) => h("span", part)),
    )
  );
}

/** Asks first, and resolves to whether it was done. */
export async function erased(what, text, consequence, submit) {
  const body = [h("p.lead", said(clip(text, 300))), h("p", `${consequence} It cannot be undone.`)];
  const done = await ask(`Erase this ${what}?`, body, "Erase for good", submit, "danger");
  if (done) toast(`The ${what} is erased.`);
  return done;
}
