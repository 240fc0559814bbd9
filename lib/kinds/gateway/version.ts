/** All that the shape of an old Control API's answer tells. */
export const OLD_SHAPE_VERSION = "3.2 or older";

/** Whether a version of APISIX is of the release `last`, as in "3.12", or of an earlier one. */
export function isUpTo(version: string, last: string): boolean {
  const [[major, minor], [lastMajor, lastMinor]] = [releaseOf(version), releaseOf(last)];
  return (major - lastMajor || minor - lastMinor) <= 0;
}

function releaseOf(version: string): [major: number, minor: number] {
  const [major = NaN, minor = NaN] = version.split(".").map((part) => parseInt(part, 10));
  return [major, minor];
}
