SELECT id, format_string('%s|%5s|%-5s|%.2s|%S|%b|%%|%n', s, num, num, s, s, s), printf('%s %s %s %s %s %s %s %b', de, wide, d, f, bo, dt, ts, bo), format_string('%2$s %1$s %<s', i, s), format_string(NULL, 1), format_string('a') FROM edges
SELECT id, format_string('%d|%05d|%5d|%-5d|%,d|%+d|%(d|% d|%,012d', i, i, ti, si, bi, i, i, i, i), format_string('%x|%X|%08x|%o|%c', ti, bi, i, si, n + 70) FROM edges
SELECT id, format_string('%f|%.2f|%,.1f|%10.0f|%+08.2f|%e|%.1E|%(.2f', d, d, d, d, f, d, f, d), format_string('%.2f', NULL) FROM edges
[refused: Spark lets a Java exception through, which has no class] SELECT id, format_string('%d', d) FROM edges
[refused: Spark lets a Java exception through, which has no class] SELECT id, format_string('%f', de) FROM edges
[refused: Spark lets a Java exception through, which has no class] SELECT id, format_string('%s %s', s) FROM edges
[refused: Spark lets a Java exception through, which has no class] SELECT id, format_string('%') FROM edges
[refused: %g is not supported] SELECT id, format_string('%g', d) FROM edges
SELECT id, format_number(d, 2), format_number(d, 0), format_number(f, 3), format_number(de, 1), format_number(wide, 4), format_number(bi, 1), format_number(i, n), format_number(d, '#,##0.0#'), format_number(de, '$000.000'), format_number(de, '#.##'), format_number(i, '') FROM edges
SELECT format_number(0.125D, 2), format_number(1.015D, 2), format_number(-0.001D, 2), format_number(-0.001, 2), format_number(0.1D, 25), format_number(0.5, '#.00'), format_number(0, '#'), format_number(0.5, '#,###.##'), format_number(-0.0D, 1), format_number(0.5D, 0), format_number(0.005D, 2)
SELECT format_number('1', 1)
SELECT id, to_char(de, '999'), to_char(de, '9,999.99'), to_char(de, '0,000.000'), to_char(de, 'S9999.99'), to_char(de, '9999D99MI'), to_varchar(de, '$9999.99PR'), to_char(de, 'MI$99G999.99'), to_char(de, '.99'), to_char(i, '99999S'), to_char(n, '90'), to_char(n, '09.'), to_char(n, '9,000'), to_char(n, '00,999'), to_char(de, NULL) FROM edges
SELECT id, to_char(dt, 'yyyy/MM'), to_varchar(ts, 'HH:mm'), to_char(bin, 'hex'), to_char(bin, 'base64'), to_char(X'61', 'utf-8'), to_char(1.5D, '9.9') FROM edges
[other-error: the reader of number formats does not say what is wrong with one] SELECT id, to_char(de, '9x') FROM edges
SELECT v, try_to_number(v, '999'), try_to_number(v, '000'), try_to_number(v, '9,999.99'), try_to_number(v, '0,000.00'), try_to_number(v, 'S999.9'), try_to_number(v, '999MI'), try_to_number(v, '$99.99'), try_to_number(v, '999PR'), try_to_number(v, 'MI$9') FROM VALUES ('1'), ('123'), ('1234'), ('1,234'), ('1,23'), (',123'), ('1.5'), ('1.'), ('.5'), ('1.555'), ('1,234.5'), ('-1'), ('+1'), ('1-'), ('1+'), ('$1.25'), ('-$1'), ('<1>'), ('<1'), (' 1 '), ('1 2'), (' -1'), (''), ('.'), ('x'), ('-'), ('1,'), ('0001'), (NULL) AS t(v)
[both] SELECT id, to_number(num, '999') FROM edges
SELECT to_number('12,454.8-', '99,999.9S'), to_number(NULL, '9')
