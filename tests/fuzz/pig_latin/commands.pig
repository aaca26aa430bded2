DEFINE m(a, n) RETURNS b { $b = SAMPLE $a 0.1; };
SET job.name 'x';
rmf out
c = CUBE a BY ROLLUP(k); r = RANK a BY k DENSE; u = UNION ONSCHEMA c, r; z = m(u, 1);
DESCRIBE z;
