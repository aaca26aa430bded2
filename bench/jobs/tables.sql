-- The tables of ./dev bench. DuckDB makes them, so that they owe nothing to tenon's own generator.
-- Keys arrive in no order. At scale 1 the files take about 7 GB.
CREATE MACRO scaled(n) AS (n * getvariable('scale'))::BIGINT;
CREATE MACRO pick(i, salt, n) AS (hash(i * 31 + salt, salt) % n::UBIGINT)::BIGINT;
CREATE MACRO order_key(i) AS (i * 2654435761) % 4294967291;
CREATE MACRO word(i, salt) AS ['amber','basket','cargo','depot','early','fragile','gate','harbour',
  'invoice','jetty','keep','late','manifest','north','overnight','pallet','quay','return','sealed',
  'transit','urgent','van','weighed','export','yard','zone','cold','dry','upright','signed','held',
  'bulk'][1 + pick(i, salt, 32)];
CREATE MACRO note(i) AS concat_ws(' ', word(i, 101), word(i, 102), word(i, 103), word(i, 104), word(i, 105));
CREATE MACRO money(i, salt, n) AS (pick(i, salt, n) * 0.01)::DECIMAL(12, 2);
CREATE MACRO some_day(i, salt) AS DATE '2019-01-01' + pick(i, salt, 2500)::INT;

COPY (SELECT order_key(i) AS order_id, pick(i, 1, 400000) AS customer_id, ['O','F','P'][1 + pick(i, 2, 3)] AS status,
        money(i, 3, 50000000) AS total, some_day(i, 4) AS ordered,
        ['urgent','high','medium','low','none'][1 + pick(i, 5, 5)] AS priority,
        'clerk-' || lpad(pick(i, 6, 4000)::VARCHAR, 6, '0') AS clerk, note(i) || ' ' || word(i, 7) AS remark
      FROM range(scaled(5000000)) t(i)) TO 'orders.csv';

-- One item in eleven has no order.
COPY (SELECT order_key(pick(i, 11, scaled(5500000))) AS order_id, pick(i, 12, scaled(200000)) AS part_id, 1 + pick(i, 13, 50) AS quantity,
        money(i, 14, 10000000) AS price, money(i, 15, 11) AS discount, ['A','N','R'][1 + pick(i, 16, 3)] AS flag,
        some_day(i, 17) AS shipped, some_day(i, 18) AS received,
        ['air','rail','ship','truck','mail'][1 + pick(i, 19, 5)] AS mode, note(i + 7) AS note
      FROM range(scaled(12000000)) t(i)) TO 'items.csv';

COPY (SELECT i AS part_id, note(i + 13) AS name, 'brand-' || pick(i, 21, 25) AS brand, money(i, 22, 200000) AS list_price
      FROM range(scaled(200000)) t(i)) TO 'parts.csv';

-- Half of all events carry one key, so that key's rows alone exceed the memory budget; the rest fall off as a power law.
COPY (SELECT order_key(CASE WHEN pick(i, 31, 2) = 0 THEN 0 ELSE floor(pow(scaled(5000000), pick(i, 32, 1000000) / 1e6))::BIGINT END) AS order_id,
        i AS event_id, some_day(i, 33) AS seen, md5(i::VARCHAR) AS token, note(i + 3) AS detail
      FROM range(scaled(12000000)) t(i)) TO 'events.csv';

-- The same rows as users also keep them.
CREATE MACRO text(path) AS TABLE FROM read_csv(path, all_varchar = true);
COPY (FROM text('items.csv')) TO 'items.txt' (format csv, header false);
COPY (FROM text('orders.csv')) TO 'orders.txt' (format csv, header false);
COPY (FROM text('items.csv')) TO 'items.csv.gz';
COPY (FROM text('orders.csv')) TO 'orders.csv.gz';
COPY (FROM text('items.csv')) TO 'shards' (format csv, compression gzip, file_extension 'csv.gz', file_size_bytes '500KB');
COPY (FROM 'orders.csv') TO 'orders.jsonl' (format json);
COPY (FROM 'items.csv') TO 'items.parquet';
COPY (FROM 'orders.csv') TO 'orders.parquet';

-- One order in a hundred is gone, and one has changed.
COPY (SELECT * REPLACE (CASE WHEN hash(order_id, 1) % 100 = 0 THEN 'X' ELSE status END AS status)
      FROM text('orders.csv') WHERE hash(order_id, 2) % 100 != 0) TO 'revised.csv';

-- No two quotes share an instant, so the latest one is never a tie.
CREATE MACRO instant(ms) AS strftime(TIMESTAMP '2024-01-01' + to_milliseconds(ms), '%Y-%m-%dT%H:%M:%S.%g');
COPY (SELECT 'S' || pick(i, 41, 5000) AS symbol, instant((i * 7919) % 8000009 * 40) AS quoted, 1 + pick(i, 42, 99999) AS bid,
        1 + pick(i, 43, 900) AS depth FROM range(scaled(8000000)) t(i)) TO 'quotes.csv';
COPY (SELECT i AS trade_id, 'S' || pick(i, 44, 5000) AS symbol, instant(pick(i, 45, 320000000)) AS traded,
        1 + pick(i, 46, 900) AS shares FROM range(scaled(4000000)) t(i)) TO 'trades.csv';

COPY (SELECT i * 4000 AS low, i * 4000 + pick(i, 51, 4000) AS high, word(i, 52) AS network FROM range(scaled(1000000)) t(i)) TO 'blocks.csv';
COPY (SELECT i AS hit_id, pick(i, 53, scaled(4000000000)) AS address, note(i + 9) AS page FROM range(scaled(8000000)) t(i)) TO 'hits.csv';
