a = LOAD 'a' USING PigStorage(',') AS (k:int, t:tuple(x:long), b:bag{(y:chararray)}, m:map[int]);
j = JOIN a BY (k, $1) LEFT OUTER, b BY (k, t.x) USING 'skewed' PARALLEL 2;
STORE j INTO 'out';
