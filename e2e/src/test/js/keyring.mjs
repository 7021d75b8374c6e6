// A real GNOME Keyring on a session bus of its own.
import fs from 'node:fs';
import { needs, until } from './harness.mjs';

/** Returns nothing if the test is skipped. `site.env` gets the bus. */
export async function keyring(t, site) {
  if (!['dbus-daemon', 'dbus-send', 'gnome-keyring-daemon', 'secret-tool'].every((program) => needs(t, program))) return undefined;
  const address = `unix:path=${site.file('bus')}`;
  // This bus can start no service, so nothing shows a prompt.
  fs.writeFileSync(site.file('bus.conf'), `<busconfig><listen>${address}</listen><policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`);
  const bus = site.spawn('dbus-daemon', ['--nofork', '--print-address', `--config-file=${site.file('bus.conf')}`]);
  await until(() => bus.stdoutText);
  site.env.DBUS_SESSION_BUS_ADDRESS = address;
  const send = (...words) => site.run('dbus-send', [`--bus=${address}`, '--print-reply', '--dest=org.freedesktop.secrets', ...words]);
  const login = '/org/freedesktop/secrets/collection/login';
  let daemon;
  async function unlock() {
    if (daemon?.kill()) await daemon.ended;
    daemon = site.spawn('gnome-keyring-daemon', ['--foreground', '--unlock', '--components=secrets', `--control-directory=${site.file('control')}`], { DBUS_SESSION_BUS_ADDRESS: address, XDG_DATA_HOME: site.file('.local/share') });
    daemon.stdin.end('password');
    await until(async () => /false/.test((await send(login, 'org.freedesktop.DBus.Properties.Get', 'string:org.freedesktop.Secret.Collection', 'string:Locked')).stdout));
  }
  await unlock();
  return { unlock, lock: () => send('/org/freedesktop/secrets', 'org.freedesktop.Secret.Service.Lock', `array:objpath:${login}`) };
}
