// A user's operator shares a module with the library's shaders, where every declaration is seen everywhere.

interface Token {
  text: string;
  at: number;
}

const WORD = /[\w\u0080-\uffff]+/g;
const KEYWORDS = ["alias", "const", "fn", "override", "struct", "var"];

/** Words and single signs, without comments. Block comments nest. */
function tokensOf(source: string): Token[] {
  const inCode = new RegExp(`//.*|/\\*|${WORD.source}|\\S`, "g");
  const inComment = /\/\*|\*\//g;
  const tokens: Token[] = [];
  for (let from = 0, openComments = 0; ; ) {
    const pattern = openComments === 0 ? inCode : inComment;
    pattern.lastIndex = from;
    const found = pattern.exec(source);
    if (found === null) return tokens;
    const [text] = found;
    from = pattern.lastIndex;
    if (text === "/*") openComments++;
    else if (text === "*/") openComments--;
    else if (!text.startsWith("//")) tokens.push({ text, at: found.index });
  }
}

/** At module scope. */
function namesDeclaredBy(words: string[]): string[] {
  let depth = 0;
  return words.flatMap((word, i) => {
    depth += Number(word === "{") - Number(word === "}");
    if (depth !== 0 || !KEYWORDS.includes(word)) return [];
    return words[(words[i + 1] === "<" ? words.indexOf(">", i) : i) + 1];
  });
}

/**
 * Renames what `users` declares, `op` aside, where `ours` has that word too. A helper called `max` would
 * otherwise replace WGSL's own in the library's code. Lines keep their numbers.
 */
export function withNamesApart(users: string, ours: string): string {
  const tokens = tokensOf(users);
  const words = tokens.map(({ text }) => text);
  const ourWords = new Set(ours.match(WORD));
  const shared = new Set(namesDeclaredBy(words).filter((name) => name !== "op" && ourWords.has(name)));

  let renamed = "";
  let copied = 0;
  let isInStruct = false;
  for (const [i, { text, at }] of tokens.entries()) {
    const before = words[i - 1];
    isInStruct = before === "struct" || (isInStruct && before !== "}");
    const isMember = before === "." || (isInStruct && words[i + 1] === ":");
    if (isMember || before === "@" || !shared.has(text)) continue;
    renamed += `${users.slice(copied, at)}users_`;
    copied = at;
  }
  return renamed + users.slice(copied);
}
