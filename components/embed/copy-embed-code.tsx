export function CopyEmbedCode() {
  return null;
}
