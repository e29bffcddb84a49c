SELECT id, s LIKE 'a%', s LIKE '%\\_%', s LIKE '___', s LIKE '%', s LIKE '', s LIKE '%\\\\%', like(s, '%!%%', '!'), s LIKE '%\\%' ESCAPE '!', s NOT LIKE '%b%', s LIKE NULL, i LIKE '1%', s LIKE '日_語 _ %' FROM edges
SELECT id, s LIKE num, s LIKE concat(left(s, 1), '%'), 'a_b' LIKE concat('a\\_', right(s, 0), '_'), s LIKE replace(s, '\\', '\\\\') FROM edges
SELECT id, s ILIKE 'hello%', s ILIKE '%école%', ilike(s, 'A%C'), s NOT ILIKE upper(num), s ILIKE '%οδος%' FROM edges
SELECT id, s LIKE 'a\\b' FROM edges
SELECT id, s LIKE 'a\\' FROM edges
SELECT id, s LIKE s FROM edges
SELECT id, s LIKE ANY ('a%', '%d'), s LIKE ALL ('a%', '%c'), s NOT LIKE ANY ('a%', '%c'), s NOT LIKE ALL ('a%', '%d'), s ILIKE ANY ('A%', 'h%') FROM edges
SELECT id, s LIKE ANY ('a%', NULL) AS a, s LIKE ALL ('a%', NULL) AS b, s LIKE ANY ('a%', num) FROM edges
SELECT id, s RLIKE '^a', s REGEXP 'b$', regexp_like(s, '\\w+\\s\\w+'), rlike(s, ''), regexp(s, '(?i)école'), s RLIKE '(?iu)école', s RLIKE NULL, s RLIKE '^.*$', s RLIKE '(?s)^.*$', s RLIKE '(?m)^break' FROM edges
SELECT id, s RLIKE '\\bstra\\b', s RLIKE '\\Bb', s RLIKE '\\p{Lu}{2}', s RLIKE '[a-z&&[^aeiou]]{2}', s RLIKE '\\Qb%c\\E', s RLIKE '\\p{IsGreek}', s RLIKE '[\\x{1F600}]', s RLIKE 'tab\\Z', s RLIKE 'tab\\z', s RLIKE '\\R', s RLIKE '\\h' FROM edges
SELECT id, s RLIKE '(l)\\1', s RLIKE '(?<x>X).\\k<x>', s RLIKE 'a(?=b)', s RLIKE '(?<!a)b', s RLIKE 'l++l', s RLIKE '(?>a|ab)c', s RLIKE '[]a]', s RLIKE '[^]a]', s RLIKE '[a-]', s RLIKE '[\\w-.]', s RLIKE '\\0141\\x62\\u0063', s RLIKE 'a}|]' FROM edges
SELECT id, s RLIKE concat('^', left(s, 1), '.') FROM edges
SELECT id, s RLIKE '(' FROM edges
SELECT id, s RLIKE '[a' FROM edges
SELECT id, s RLIKE '*a' FROM edges
SELECT id, s RLIKE 'a{' FROM edges
SELECT id, s RLIKE 'a{2,1}' FROM edges
SELECT id, s RLIKE '\\y' FROM edges
SELECT id, s RLIKE '[b-a]' FROM edges
SELECT id, s RLIKE num FROM edges
[refused: the regex has a flag or a class that is not supported] SELECT id, s RLIKE '(?x) a b' FROM edges
[refused: the regex has a flag or a class that is not supported] SELECT id, s RLIKE '\\p{InGreek}' FROM edges
SELECT id, regexp_extract(s, '(\\w)(\\w)', 2), regexp_extract(s, '(x)|(b)', 1), regexp_extract(s, '\\w+$', 0), regexp_extract(s, '(.)(.)(.)', k), regexp_extract(s, '(?<=a).', 0), regexp_extract(s, '(a*)*', 1), regexp_extract(s, '(zzz)', 5) FROM edges
SELECT id, regexp_extract(s, 'a') FROM edges
SELECT id, regexp_extract(s, '(a)', -1) FROM edges
SELECT id, regexp_extract_all(s, '(\\w)\\w'), regexp_extract_all(s, '(a)|(b)', 2), regexp_extract_all(num, '\\d*', 0), regexp_extract_all(s, '^.', 0), regexp_extract_all(s, '\\b\\w', 0), regexp_extract_all(s, NULL) FROM edges
[both] SELECT id, regexp_count(s, '\\w'), regexp_count(num, ''), regexp_count(s, '^.'), regexp_substr(s, 'b.'), regexp_substr(num, 'x*'), regexp_instr(s, 'b|é'), regexp_instr(s, '$'), regexp_instr(s, '(b)', 1) FROM edges
SELECT id, regexp_replace(s, '(\\w)(\\w)', '$2$1'), regexp_replace(s, '\\s*', ''), regexp_replace(num, '0*', '-'), regexp_replace(s, '$', '!'), regexp_replace(s, '^.', '\\$\\\\'), regexp_replace(s, '(?<v>[aeiou])', concat('<$', '{v}$0$10>')), regexp_replace(s, '.$', '') FROM edges
SELECT id, regexp_replace(s, 'b', num), regexp_replace(s, '^.', '_', 3), regexp_replace(s, '\\b', '|'), regexp_replace(s, '(?m)^', '> '), regexp_replace(s, '(x)?b', '[$1]'), regexp_replace(s, 'zzz', '$'), regexp_replace(s, 'a', NULL), regexp_replace(i, 1, 2) FROM edges
SELECT id, regexp_replace(s, 'a', '$') FROM edges
SELECT id, regexp_replace(s, 'a', '$1') FROM edges
SELECT id, regexp_replace(s, 'a', 'b', 0) FROM edges
[refused: Spark cuts the character in two] SELECT regexp_replace('😀', '', '-')
SELECT id, split(s, ','), split(s, ''), split(s, '', 3), split(s, '\\s+'), split(s, '[,X]', n), split(num, '.'), split(s, '(?=[A-Z])'), split(s, '^.'), split(num, '0*'), split(s, '\\b'), split(s, NULL), split(s, '(X)'), split(num, '|') FROM edges
SELECT split('a1b22', '\\d'), split('1a', '\\d'), split('', '\\d'), split('aaa', 'aa'), split('a\n', '$'), split('éé', '[é]')
SELECT id, regexp_replace(email, '(?<=.).(?=[^@]*@)', '*'), regexp_replace(s, '[^\\x00-\\x7F]', ''), regexp_replace(num, '[$,]', ''), regexp_replace(s, '^\\s+|\\s+$', ''), regexp_replace(s, '(\\d)(?=(\\d{3})+$)', '$1,'), regexp_extract(email, '^([^@]+)@(.*)$', 2), regexp_replace(s, '([a-z])([A-Z])', '$1_$2'), split(csv, ',(?=(?:[^"]*"[^"]*")*[^"]*$)'), s RLIKE '[[:alpha:]]', regexp_replace(s, '.*', 'x'), regexp_replace(s, '\\p{C}', '') FROM texts
