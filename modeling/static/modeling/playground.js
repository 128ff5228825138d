// The page holds the whole conversation, and sends it with each request as a keyboard would.
// Answers arrive late, so each list remembers the text that it was made for.
const byId = (id) => document.getElementById(id);
const root = byId("playground");
const KEYS = "1234567890";
const WINDOW = 5;
const MAX_TURNS = 2000;
const MAX_CHARACTERS = 90_000;
const LOGGED_OUT = "Your session has ended. Log in again in another tab to keep this conversation.";
const NO_LIST = { words: [], text: null, head: "" };

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className, dir: "auto" });
}

// What an edit costs. Pasted or dictated text saves nothing, and a deletion is one key.
function keysFor(before, after) {
  const [old, now] = [[...before], [...after]];
  const shorter = Math.min(old.length, now.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === now[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === now.at(-1 - end)) end++;
  return before === after ? 0 : Math.max(1, now.length - start - end);
}

// Whether a list's word suits `text`, which may have gained or lost letters of that word since it was made.
function fits(list, word, text) {
  if (text === list.text) return true;
  return text.startsWith(list.head) && word.toLowerCase().startsWith(text.slice(list.head.length).toLowerCase());
}

function source({ corpus, share, name, opening = "" }) {
  const item = element("li", "");
  const where = name ? `${corpus}, document ${name}` : `a document of ${corpus}`;
  item.append(element("span", `${Math.round(100 * share)}% · ${where}`, "muted"), element("div", opening));
  return item;
}

// Logging in again in another tab changes the cookie, and outdates the token that came with the page.
function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? root.dataset.csrf;
}

function start() {
  const [typed, conversation] = [byId("typed"), byId("conversation")];
  const sides = [...root.querySelectorAll(".side")].map((card) => ({ card, list: NO_LIST, shown: [], asked: 0 }));
  const beforeCaret = () => typed.value.slice(0, typed.selectionStart);
  let history = [];
  let keystrokes = 0;
  let said = 0; // Characters in finished turns, each with its end key.
  let counted = ""; // The text that `keystrokes` has paid for.
  let askedFor = null;
  let held = null; // Keys pressed while an earlier number key waits for its list.

  function tally() {
    const characters = said + [...typed.value].length;
    counted = typed.value;
    byId("keystrokes").textContent = keystrokes;
    byId("characters").textContent = characters;
    byId("savings").textContent = characters ? `${Math.round(100 * (1 - keystrokes / characters))}%` : "–";
  }

  async function ask(side, text) {
    const asked = ++side.asked;
    const answer = await fetch(side.card.querySelector("select").value, {
      method: "POST",
      headers: { "X-CSRFToken": csrfToken() },
      body: JSON.stringify({ text, history, count: WINDOW, allow_obscenities: byId("obscenities").checked }),
      signal: AbortSignal.timeout(60_000),
    })
      .then((response) => (response.redirected ? { detail: LOGGED_OUT } : response.json()))
      .catch(() => ({ detail: "The site did not answer. Reload the page if this goes on." }));
    if (asked !== side.asked) return; // An earlier answer may arrive after a later one.
    const { words = [], prefix = "", documents = [], detail = "" } = answer;
    side.list = { words, text, head: text.slice(0, text.length - prefix.length) };
    Object.assign(side.card.querySelector(".notice"), { textContent: detail, hidden: !detail });
    side.card.querySelector(".leaning").hidden = !documents.length;
    side.card.querySelector(".leaning ul").replaceChildren(...documents.map(source));
    draw(side);
  }

  // Until the next list comes, words that still fit keep their places and the others leave theirs empty.
  function draw(side) {
    const { list } = side;
    side.shown = list.words.map((word) => (fits(list, word, askedFor) ? word : undefined));
    side.buttons.forEach((button, place) => {
      button.disabled = side.shown[place] === undefined;
      button.lastChild.textContent = side.shown[place] ?? "";
    });
    side.card.querySelector(".offers").ariaBusy = list.text !== askedFor;
  }

  function refresh() {
    if (beforeCaret() === askedFor) return;
    askedFor = beforeCaret();
    for (const side of sides) {
      side.answered = ask(side, askedFor);
      draw(side);
    }
  }

  function forgetLists() {
    for (const side of sides) side.list = NO_LIST;
    askedFor = null;
    refresh();
  }

  // Every edit that the page makes itself is one key.
  function edit(text, from, to) {
    typed.setRangeText(text, from, to, "end");
    keystrokes += 1;
    tally();
  }

  function insert(list, word) {
    if (word === undefined || !fits(list, word, beforeCaret())) return;
    const letters = beforeCaret().slice(list.head.length);
    if (/^\p{Lu}/u.test(letters)) word = word.replace(/^./u, (first) => first.toUpperCase());
    // The rest of a word that the caret is inside goes too, and a space that is there already is used.
    const after = typed.value.slice(typed.selectionEnd);
    const [rest] = after.match(letters ? /^(?:['’]?[\p{L}\p{M}\p{N}])* ?/u : /^ ?/);
    const space = /^[,.!?;:]/.test(after.slice(rest.length)) ? "" : " ";
    const gap = !letters && /[,.!?;:]$/.test(list.head) ? " " : "";
    edit(gap + word + space, list.head.length, typed.selectionEnd + rest.length);
    typed.focus();
    forgetLists();
  }

  // A number key takes the word that is on the screen. If its place is empty, it waits for the list.
  function press(side, place) {
    refresh();
    if (side.shown[place] !== undefined || side.list.text === askedFor) return insert(side.list, side.shown[place]);
    const text = askedFor;
    held = [];
    side.answered.then(() => {
      const actions = held;
      held = null;
      if (side.list.text === text && beforeCaret() === text) insert(side.list, side.shown[place]);
      actions.forEach(inOrder);
    });
  }

  function inOrder(action) {
    if (held) held.push(action);
    else action();
  }

  function type(text) {
    const { selectionStart: from, selectionEnd: to } = typed;
    const erased = !text && from === to ? ([...beforeCaret()].at(-1)?.length ?? 0) : 0;
    keystrokes += Math.max(0, [...text].length - 1);
    edit(text, from - erased, to);
    refresh();
  }

  function addTurn(speaker, field) {
    const text = field.value.trim();
    if (!text) return;
    history.push({ speaker, text });
    while (history.length > MAX_TURNS || JSON.stringify(history).length > MAX_CHARACTERS) history.shift();
    conversation.append(element("li", text, speaker === "user" ? "right" : "left"));
    conversation.hidden = false;
    conversation.scrollTop = conversation.scrollHeight;
    if (speaker === "user") [keystrokes, said] = [keystrokes + 1, said + [...text].length + 1];
    field.value = "";
    typed.focus();
    root.querySelector(".offers").scrollIntoView({ block: "nearest" });
    tally();
    forgetLists();
  }

  function offerButton(side, place) {
    const button = element("button", "");
    let pressed;
    button.append(element("kbd", KEYS[sides.indexOf(side) * WINDOW + place]), element("span", ""));
    // A new list may arrive between the press and the release.
    button.addEventListener("pointerdown", () => (pressed = [side.list, side.shown[place]]));
    button.addEventListener("click", ({ detail: clicks }) => {
      const [list, word] = (clicks && pressed) || [side.list, side.shown[place]];
      pressed = undefined;
      if (clicks < 2) inOrder(() => insert(list, word)); // A double click must not take the next word too.
    });
    return button;
  }

  typed.addEventListener("beforeinput", (event) => {
    const text = { insertText: event.data, insertFromPaste: event.data, deleteContentBackward: "" }[event.inputType];
    const key = event.inputType === "insertText" && text?.length === 1 ? KEYS.indexOf(text) : -1;
    const side = key >= 0 && byId("number-keys").checked && sides[Math.floor(key / WINDOW)];
    if (event.cancelable && (side || (held && typeof text === "string"))) {
      event.preventDefault();
      inOrder(side ? () => press(side, key % WINDOW) : () => type(text));
    }
  });
  typed.addEventListener("input", () => {
    keystrokes += keysFor(counted, typed.value);
    tally();
    refresh();
  });
  document.addEventListener("selectionchange", refresh);
  for (const [form, speaker, field] of [["user-form", "user", typed], ["partner-form", "partner", byId("partner")]]) {
    byId(form).addEventListener("submit", (event) => {
      event.preventDefault();
      inOrder(() => addTurn(speaker, field));
    });
  }
  for (const side of sides) {
    side.buttons = Array.from({ length: WINDOW }, (_, place) => offerButton(side, place));
    const offers = side.card.querySelector(".offers");
    offers.append(...side.buttons);
    // The text keeps the focus, and a phone its keyboard, even if the press lands on an emptied place.
    offers.addEventListener("mousedown", (event) => event.preventDefault());
    side.card.querySelector("select").addEventListener("change", forgetLists);
  }
  byId("obscenities").addEventListener("change", forgetLists);
  byId("restart").addEventListener("click", () =>
    inOrder(() => {
      [history, keystrokes, said, typed.value] = [[], 0, 0, ""];
      conversation.replaceChildren();
      conversation.hidden = true;
      tally();
      forgetLists();
    }),
  );
  keystrokes = keysFor("", typed.value); // Typed before this script arrived.
  tally();
  refresh();
}

if (root) start();
