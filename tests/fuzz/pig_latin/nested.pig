g = COGROUP a BY k INNER, b ALL; -- groups
r = FOREACH g { s = ORDER a BY k DESC; t = LIMIT s 3; GENERATE FLATTEN(group) AS k, COUNT(t), a.(k, t), $0 .. $2; };
/* done */ DUMP r;
