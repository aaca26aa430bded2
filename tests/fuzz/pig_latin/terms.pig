f = FILTER a BY NOT (k IN (1, 2L) OR m#'x' IS NULL) AND s MATCHES '\\d+';
p = FOREACH f GENERATE (k > 1.5e3 ? (double)-k : null), CASE k WHEN 1 THEN {(1)} ELSE ['a'#2] END;
SPLIT p INTO x IF $0 % 2 == 0, y OTHERWISE;
