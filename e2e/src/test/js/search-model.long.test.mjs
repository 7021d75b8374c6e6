// Search by meaning, with the real model.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Site, own, until } from './harness.mjs';

const JAR = fileURLToPath(new URL('../../../../meaning/target/mcpvisor-meaning.jar', import.meta.url));
const skip = !fs.existsSync(JAR) && !process.env.REQUIRE_ALL_SUITES && 'This needs the model. Build it with: mvn package -Pmeaning -pl meaning -am';
const tools = [{ name: 'forecast', description: 'Gives the weather for a city.' }, { name: 'pay', description: 'Transfers money to an account.' }];

async function searchWith(t, searchModel) {
  const site = new Site(t);
  fs.writeFileSync(site.file('spec'), JSON.stringify({ tools }));
  await site.ready({ a: own('listing', { env: { SPEC: site.file('spec') } }) }, { mcpvisor: { searchModel } });
  const client = await site.client({ route: '/mcp?mode=search' });
  return { site, search: async (query) => (await client.callTool({ name: 'search_tools', arguments: { query } })).structuredContent };
}

test('the model finds a tool that shares no word with the query', { skip }, async (t) => {
  const { search } = await searchWith(t, JAR);
  await until(async () => (await search('anything')).byMeaning);
  assert.equal((await search('will it rain tomorrow')).tools[0].name, 'a__forecast');
  assert.equal((await search('settle my invoice')).tools[0].name, 'a__pay');
});

test('a model that cannot start leaves the search by words, and the log says so', async (t) => {
  const { site, search } = await searchWith(t, 'missing.jar');
  const found = await search('weather');
  assert.deepEqual([found.byMeaning, found.tools[0].name], [undefined, 'a__forecast']);
  await until(() => /by their words alone.*missing.jar/s.test(site.stderr));
});
