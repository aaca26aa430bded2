-- Customers with no orders, and orders with no customer. Run it in this folder: tenon outer_joins.pig
customers = LOAD 'customers.csv' USING PigStorage(',') AS (id:int, name:chararray, country:chararray);
orders = LOAD 'orders.csv' USING PigStorage(',') AS (id:int, customer:int, total:bigdecimal);

-- An outer join keeps a row that has no partner, and fills the other side with nulls.
-- A null key matches nothing, so order 104 has no partner either.
both = JOIN customers BY id FULL OUTER, orders BY customer;
alone = FILTER both BY customers::id IS NULL OR orders::id IS NULL;
report = FOREACH alone GENERATE name, orders::id AS order_id, total;
sorted = ORDER report BY order_id, name;
DUMP sorted;
--   (Ben,,)
--   (Dara,,)
--   (,103,99.00)
--   (,104,5.00)
