import { expect, test } from "vitest";
import { embedCode } from "./embed-code";

test("an address and a title stay inside their attributes", () => {
  const code = embedCode('https://a/embed/watches?q="&copy=1', '"><script>');
  expect(code).toContain(
    '<iframe src="https://a/embed/watches?q=&#34;&amp;copy=1" title="&#34;&#62;&#60;script&#62;" ',
  );
});
