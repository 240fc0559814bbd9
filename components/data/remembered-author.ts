const KEY = "watchglass.author";

// A browser may refuse its storage, as in a frame. The name is then typed each time.

export function rememberedAuthor(): string {
  try {
    return localStorage.getItem(KEY) ?? "";
  } catch {
    return "";
  }
}

export function rememberAuthor(author: string): void {
  try {
    localStorage.setItem(KEY, author);
  } catch {
    return;
  }
}
