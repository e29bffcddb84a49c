/** Parses a reply in JSON Lines. It reads no further than it has to, as there may be millions. */
export async function readLines<Line>(
  stream: ReadableStream<BufferSource> | null | undefined,
  most = Infinity,
): Promise<Line[]> {
  const reader = stream?.pipeThrough(new TextDecoderStream()).getReader();
  const parsed: Line[] = [];
  for (let rest = ""; reader && parsed.length < most; ) {
    const { value, done } = await reader.read();
    if (done) break;
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) parsed.push(JSON.parse(line));
  }
  await reader?.cancel();
  return parsed.slice(0, most);
}
