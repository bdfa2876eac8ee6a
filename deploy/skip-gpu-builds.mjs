// For the image build. npm installs every Linux build of llama.cpp, some 650 MB, and cannot be told to leave out
// single packages. It does skip an optional one that the lock file says is for another system.
import { readFileSync, writeFileSync } from 'node:fs';

const lock = JSON.parse(readFileSync('package-lock.json', 'utf8'));
for (const [path, entry] of Object.entries(lock.packages)) {
  const build = /@node-llama-cpp\/([^/]+)$/.exec(path)?.[1];
  if (build && build !== `linux-${process.arch}`) entry.os = ['!linux'];
}
writeFileSync('package-lock.json', JSON.stringify(lock));
