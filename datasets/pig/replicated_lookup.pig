-- Sales by country, through a small lookup table. Run it in this folder: tenon replicated_lookup.pig
%default least 0

customers = LOAD 'customers.csv' USING PigStorage(',') AS (id:int, name:chararray, code:chararray);
orders = LOAD 'orders_corrected.csv' USING PigStorage(',') AS (id:int, customer:int, total:bigdecimal);
countries = LOAD 'countries.csv' USING PigStorage(',') AS (code:chararray, country:chararray);

wanted = FILTER orders BY total >= $least;
sales = JOIN wanted BY customer, customers BY id;

-- The last input is held in memory, and the first streams past it.
located = JOIN sales BY code LEFT OUTER, countries BY code USING 'replicated';

by_country = GROUP located BY country;
totals = FOREACH by_country GENERATE group AS country, COUNT_STAR(located), SUM(located.total);
sorted = ORDER totals BY country;
DUMP sorted;
--   (Norway,2,37.50)
--   (Peru,1,40.00)
