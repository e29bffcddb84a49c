[both] SELECT id, concat(s, num), concat(s), concat(), concat(i, '-', de, dt, bo), concat(bin, bin), s || NULL, concat(NULL, NULL) FROM edges
[both] SELECT id, concat(ai, array(1L)), concat(ws, ws), ai || ai FROM edges
[both] SELECT id, concat(ai, NULL) FROM edges
[both] SELECT id, concat(ai, ws) FROM edges WHERE id = 8
SELECT id, concat(s, ai) FROM edges
[both] SELECT id, concat_ws(s, num, day), concat_ws('-', ws), concat_ws('-', ws, s, NULL, ws), concat_ws(NULL, s), concat_ws('-'), concat_ws(num, ws, i) FROM edges
[both] SELECT id, concat_ws('-', ai) FROM edges
[both] SELECT id, elt(k, s, num, i), elt(1, bin, bin) FROM edges
[both] SELECT id, elt(n, s, num) FROM edges
[both] SELECT id, length(s), len(bin), char_length(i), character_length(de), octet_length(s), octet_length(bin), bit_length(s), bit_length(bin), length(NULL) FROM edges
SELECT id, substring(s, n), substr(s, n, k), substring(s, -20, 18), substring(s, 2, n), substring(s FROM -3 FOR 2), substr(s, i, i), substr(s, -2147483648), substr(s, 0, 1), substr(s, NULL) FROM edges
SELECT id, substring(bin, n), substr(bin, n, k), substring(bin, -20, 18), substring(bin, 2, n), substr(bin, 1, 0), left(bin, n) FROM edges
[both] SELECT id, left(s, n), right(s, n), left(s, i), right(s, i), left(i, '2'), right(de, 2L), right(NULL, 1), right(s, NULL) FROM edges
SELECT id, overlay(s, '_', n), overlay(s PLACING num FROM 2 FOR n), overlay(bin, X'AA', k, 0), overlay(s, 'x', i, i) FROM edges
SELECT id, overlay(s, bin, 1) FROM edges
SELECT id, trim(s), ltrim(s), rtrim(s), btrim(s), btrim(s, 'ac'), trim('a ', s), ltrim('aH', s), rtrim(num, s), trim(BOTH '' FROM s), trim(LEADING FROM s), trim(TRAILING NULL FROM s) FROM edges
SELECT trim('\u00a0a\u3000\t'), trim(' \n'), trim(123)
[both] SELECT id, lpad(s, n), rpad(s, n), lpad(s, 14, 'é*'), rpad(s, 14, num), lpad(s, 5, ''), rpad(i, 8, 0), lpad(s, NULL), lpad(s, 20, NULL) FROM edges
[other-error: Spark lets a Java exception through, which has no class] SELECT id, lpad(bin, n) FROM edges
SELECT id, lpad(bin, abs(n)), rpad(bin, abs(n)), lpad(bin, 6, X'0102'), rpad(bin, 4, X''), rpad(bin, 6, bin) FROM edges
SELECT id, repeat(s, n), space(n), repeat(NULL, 2), reverse(s), reverse(i), reverse(ai), reverse(ws), reverse('a\r\nb'), reverse(NULL) FROM edges
SELECT id, ascii(s), ascii(num), ascii(i), char(i), chr(bi), chr(n + 200), quote(s), quote('it''s') FROM edges
[both] SELECT id, contains(s, 'b'), startswith(s, 'a'), endswith(s, 'c'), contains(s, ''), contains(i, 2), contains(bin, X'01'), startswith(bin, X'61'), endswith(bin, X''), contains(bin, X'16'), contains(s, NULL) FROM edges
SELECT id, instr(s, 'b'), instr(s, ''), instr(s, 'é'), instr(s, NULL), locate('b', s), locate('X', s, n), locate('', s, n), position('a', s, k), position('c' IN s), locate(NULL, s, k) FROM edges
SELECT id, find_in_set('b', s), find_in_set('', s), find_in_set('a,b', s), find_in_set(s, s), find_in_set(NULL, s) FROM edges
SELECT id, replace(s, 'b', 'é'), replace(s, ''), replace(s, '', 'x'), replace(s, 'X'), replace(s, 'X', NULL), translate(s, 'abaé😀', 'é1'), translate(s, '', 'x'), translate(s, s, num) FROM edges
SELECT id, split_part(s, ',', k), split_part(s, 'X', -1), split_part(s, '', k), split_part(s, '', -1), split_part(s, ' ', 9), split_part(s, NULL, 1), split_part(s, '.', 1) FROM edges
[other-error: Spark lets a Java exception through, which has no class] SELECT id, split_part(s, ',', -2147483648) FROM edges
[both] SELECT id, split_part(s, ',', n) FROM edges
SELECT id, substring_index(s, ',', n), substring_index(s, 'X', -k), substring_index(s, '', 1), substring_index('aaaaa', 'aa', n), substring_index(s, NULL, 1), substring_index(s, ',', 2), substring_index(s, ',', -2), substring_index(s, 'X', -9), substring_index(s, ' ', 0), substring_index(s, ' ', -1) FROM edges
[other-error: Spark lets a Java exception through, which has no class] SELECT id, substring_index(s, ' ', i) FROM edges
SELECT id, levenshtein(s, 'abc'), levenshtein(s, num), levenshtein(s, 'abc', 3), levenshtein(s, '', n), levenshtein(s, 'ECOLE strase') FROM edges
SELECT id, upper(s), ucase(num), lower(s), lcase(d), initcap(s), initcap(js), initcap(day) FROM edges
SELECT upper('ßǆﬁŉİıᾳǰΐև'), lower('İ ΟΔΟΣ Σ ΑΣ.Α ẞ'), initcap('ßa ǆa ﬁa o''neil a-b a_b 1A a.b A\tB ΟΔΟΣ İİ ΑΣ (éA'), initcap('o''NEIL a-b 1A A\tB  c')
SELECT id, mask(s), mask(js, 'Q', 'q', 'd', 'o'), mask(s, NULL, NULL, NULL, '*'), mask(num, 'é'), mask(NULL) FROM edges
SELECT id, mask(s, 'ab') FROM edges
SELECT id, mask(s, s) FROM edges
SELECT id, soundex(s), soundex(num), soundex('Ashcraft'), soundex('Tymczak'), soundex('Pfister'), soundex('b-b'), soundex('hh') FROM edges
SELECT id, luhn_check(num), luhn_check(i), luhn_check('79927398713'), luhn_check('79927398714'), luhn_check(NULL) FROM edges
SELECT id, mask(i) FROM edges
SELECT id, soundex(i) FROM edges
SELECT split_part('a', ',', 0)
SELECT id, substr(s FROM 2), substr(s FROM -3 FOR 2) FROM edges
