DEFINE c `tr a b` INPUT(stdin USING PigStreaming(',')) OUTPUT('o', stdout) SHIP('a', 'b') CACHE('c#d') STDERR('e' LIMIT 3);
S = STREAM A THROUGH c AS (x:int); T = STREAM S THROUGH `cat`;
sh ls --all 'a;b' -- note
