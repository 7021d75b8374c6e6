// A stdio server that lists PAGES pages of PER_PAGE tools, and EXTRA more on the last one.
import { serve } from './wire.mjs';

const [pages, perPage, extra] = ['PAGES', 'PER_PAGE', 'EXTRA'].map((name) => Number(process.env[name] ?? 0));

serve({
  initialize: () => ({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'pages', version: '1' } }),
  'tools/list'({ cursor = '1' }) {
    const isLast = Number(cursor) === pages;
    const tools = Array.from({ length: perPage + (isLast ? extra : 0) }, (_, index) => ({ name: `t${cursor}_${index}` }));
    return { tools, nextCursor: isLast ? undefined : String(Number(cursor) + 1) };
  },
});
