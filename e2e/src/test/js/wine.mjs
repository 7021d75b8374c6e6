// Lets a site run Windows programs under Wine.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

export const inWine = (file) => `Z:${file.replaceAll('/', '\\')}`;

/** Gives the site a Windows of its own, with these folders on its PATH. Its programs end with the test. */
export function startWine(site, windowsPath) {
  Object.assign(site.env, {
    WINEPREFIX: site.file('wine'),
    WINEPATH: windowsPath,
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mscoree,mshtml=',
    NODE_SKIP_PLATFORM_CHECK: '1',
    LC_ALL: 'C.UTF-8',
  });
  // Use no pipes, because Wine's own processes would hold them open.
  const wine = (...words) => spawnSync(words[0], words.slice(1), { env: site.env, stdio: 'ignore' });
  fs.mkdirSync(site.env.WINEPREFIX);
  wine('wineserver', '-p');
  wine('wine', 'winecfg', '-v', 'win10');
  site.onEnd(() => {
    ['-k', '-w'].forEach((flag) => wine('wineserver', flag));
    fs.rmSync(site.home, { recursive: true, force: true });
  });
}
