-- What changed between two versions of a file. Run it in this folder: tenon cogroup_diff.pig
before = LOAD 'orders.csv' USING PigStorage(',') AS (id:int, customer, total);
after = LOAD 'orders_corrected.csv' USING PigStorage(',') AS (id:int, customer, total);

-- A row for each id, with a bag of its rows from each file. DIFF gives the rows that are in only one bag.
by_id = COGROUP before BY id, after BY id;
changed = FILTER by_id BY NOT IsEmpty(DIFF(before, after));
changes = FOREACH changed GENERATE
    group AS id,
    (IsEmpty(before) ? 'added' : (IsEmpty(after) ? 'removed' : 'changed')),
    before.total,
    after.total;
sorted = ORDER changes BY id;
DUMP sorted;
--   (101,changed,{(10.00)},{(12.00)})
--   (102,removed,{(7.25)},{})
--   (105,added,{},{(40.00)})
