import { HEIGHT_MESSAGE } from "@/lib/protocol/cards/card";

/** Nothing is ever put into this but the constant, so no filter can become script. */
const RESIZER = `<script>
  ((frame) => addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== new URL(frame.src).origin) return;
    if (data?.type === "${HEIGHT_MESSAGE}") frame.height = data.height;
  }))(document.currentScript.previousElementSibling);
</script>`;

const STYLE = "border:0;border-radius:8px;box-shadow:0 0 0 1px #8884";

/** The HTML that shows a card in another page, and keeps the frame as tall as the card. */
export function embedCode(url: string, title: string): string {
  const attributes = Object.entries({ src: url, title, width: "100%", height: "320", style: STYLE })
    .map(([name, value]) => `${name}="${value.replace(/[&"<>]/g, entityOf)}"`)
    .join(" ");
  return `<iframe ${attributes}></iframe>\n${RESIZER}`;
}

function entityOf(character: string): string {
  return character === "&" ? "&amp;" : `&#${character.charCodeAt(0)};`;
}
