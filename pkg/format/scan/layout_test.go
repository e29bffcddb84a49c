package scan_test

import (
	"strings"
	"testing"
)

const idAndName = "id bigint, name string\n1|Ann\n2|Bo"

func TestDialects(t *testing.T) {
	runExamples(t, "csv", map[string]example{
		"tabs":                  {text: "id\tname\n1\tAnn, jr\n2\tBo, sr\n", want: "id bigint, name string\n1|Ann, jr\n2|Bo, sr"},
		"bars":                  {text: "id|name\n1|Ann\n2|Bo", want: idAndName},
		"semicolons in a list":  {text: "id,tags\n1,a;b;c\n2,d;e;f\n", want: "id bigint, tags string\n1|a;b;c\n2|d;e;f"},
		"commas in every line":  {text: "name, full;n\nLee, Ann;1\nWu, Bo;2\n", want: "`name, full` string, n bigint\nLee, Ann|1\nWu, Bo|2"},
		"bars in headless text": {text: "1,a|b,2\n3,c|d,4\n", want: "_c0 bigint, _c1 string, _c2 bigint\n1|a|b|2\n3|c|d|4"},
		"headless continental":  {text: "1,5;2,5\n3,5;4,5\n", want: "_c0 decimal(18,1), _c1 decimal(18,1)\n1.5|2.5\n3.5|4.5"},
		"aligned":               {text: "id  name\n 1  Ann \n 2  Bo\n", want: idAndName},
		"spaces and quotes":     {text: "id name\n1 \"Ann Lee\"\n2 Bo\n", want: "id bigint, name string\n1|Ann Lee\n2|Bo"},
		"space after commas":    {text: "id, name\n1, Ann\n2, \"Bo\"\n", want: idAndName},
		"padded with bars":      {text: "id | name\n1  | Ann\n2  | Bo  \n", want: idAndName},
		"spaces are text":       {text: "id,name\n 1 , Ann \n2,Bo\n", want: "id bigint, name string\n1| Ann \n2|Bo"},
		"mixed line ends":       {text: "id,name\r\n1,Ann\n2,Bo\r", want: idAndName},
		"doubled returns":       {text: "id,name\r\r\n1,Ann\r\r\n2,Bo\r\r\n", want: idAndName},
		"DOS end of file":       {text: "id,name\r\n1,Ann\r\n2,Bo\r\n\x1a", want: idAndName},
		"break in a CRLF cell":  {text: "id,name\r\n1,\"A\nB\"\r\n2,\"C\r\nD\"\r\n", want: "id bigint, name string\n1|A\nB\n2|C\r\nD"},
		"all quoted":            {text: `"id","name"` + "\n" + `"1",""` + "\n" + `"","Bo"`, want: "id bigint, name string\n1|∅\n∅|Bo"},
		"backslashes":           {text: "id,name\n" + `1,"say \"hi\", C:\\"`, want: "id bigint, name string\n" + `1|say "hi", C:\`},
		"late backslash":        {text: "id,name\n" + strings.Repeat("1,Ann\n", 400) + `1,"\"hi\""`, error: "line 402: column \"name\""},
		"single quotes":         {text: "id,name\n1,'Lee, A'\n2,'O''Neil'\n", want: "id bigint, name string\n1|Lee, A\n2|O'Neil"},
		"apostrophes":           {text: "id,name\n1,'t Hart\n2,Jones'\n", want: "id bigint, name string\n1|'t Hart\n2|Jones'"},
		"leading quoted word":   {text: "id,name\n1,\"Big\" Ann\n2,Bo\n", want: "id bigint, name string\n1|\"Big\" Ann\n2|Bo"},
		"quote closed far off":  {text: "id,name\n1,\"Ann\n2,Bo\n3,\"Cy\"\n", error: `line 2: column "name", value "\"Ann": a quote`},
		"quote open in header":  {text: "id,\"name\n1,Ann\n", error: "line 1: a quote"},
		"cut in a quoted cell":  {text: "id,name\n1,\"Ann\"\n2,\"B", error: "line 3"},
		"quotes turned off":     {text: "id,name\n1,\"Ann\n", options: options{Quote: "none"}, want: "id bigint, name string\n1|\"Ann"},
		"wide delimiter":        {text: "id§name\n1§\"Ann\"\n2§Bo\n", options: options{Delimiter: "§"}, want: idAndName},
		"NUL in text":           {text: "id,name\n1,Ann\x00\n", want: "id bigint, name string\n1|Ann\x00"},
		"backslash N is text":   {text: "id;name\n1,5;\\N\n", want: "id decimal(18,1), name string\n1.5|\\N"},

		"one column of names":   {text: "name\nLee, Ann\nWu, Bo\n", want: "name string\nLee, Ann\nWu, Bo"},
		"one column of words":   {text: "full name\nAnn Lee\nBo Wu\n", want: "`full name` string\nAnn Lee\nBo Wu"},
		"one column of streets": {text: "street\n12 Main\n14 Elm\n", want: "street string\n12 Main\n14 Elm"},
		"one column of phrases": {
			text: "delivery note text\nleft at gate\npaid in full\nring the bell\n", want: "`delivery note text` string\nleft at gate\npaid in full\nring the bell",
		},
		"one column of commas": {text: "price\n1,5\n2,25\n", want: "price decimal(18,2)\n1.50\n2.25"},
		"one column of times":  {text: "2024-01-31 10:00:00\n2024-01-31 11:00:00\n", want: "_c0 timestamp\n2024-01-31 10:00:00+00\n2024-01-31 11:00:00+00"},
		"one column of lists":  {text: "tags\na;b\nc;d\ne\n", want: "tags string\na;b\nc;d\ne"},
		"one column of pairs":  {text: "tags\na|b\nc|d\n", want: "tags string\na|b\nc|d"},
		"one quoted column":    {text: "note\n\"a,b\"\n\"\"\nc\n", want: "note string\na,b\n∅\nc"},
	})
}

func TestLayouts(t *testing.T) {
	runExamples(t, "csv", map[string]example{
		"title":               {text: "Staff\nid,name\n1,Ann\n2,Bo\n", want: idAndName, note: "skipped 1 line above"},
		"padded title":        {text: "Staff,\n,\nid,name\n1,Ann\n2,Bo\n", want: idAndName},
		"title with a comma":  {text: "Staff, 2024\n\nid,name\n1,Ann\n2,Bo\n", want: idAndName},
		"sentence on top":     {text: "Staff, by name\nid,name\n1,Ann\n2,Bo\n", want: idAndName},
		"title of one column": {text: "Counts\n\nn\n1\n2\n", want: "n bigint\n1\n2"},
		"text alone":          {text: "who,home\nAnn,Oslo\n", want: "who string, home string\nAnn|Oslo", note: "`header: false`"},
		"title of semicolons": {text: "Staff, by name\nid;name\n1;Ann\n2;Bo\n", want: idAndName},
		"export details":      {text: "Report,Staff\nDate,2024-01-31\nBy,Cy\n\nid,name\n1,Ann\n2,Bo\n", want: idAndName},
		"details with no gap": {
			text: "Report,Staff\nDate,2024-01-31\nid,name,n\n1,Ann,3\n2,Bo,4\n3,Cy,5\n", want: "id bigint, name string, n bigint\n1|Ann|3\n2|Bo|4\n3|Cy|5",
		},
		"more titles than rows": {text: "A\nB\nC\nD\n\nid,name\n1,Ann\n2,Bo\n", want: idAndName},
		"comments on top":       {text: "# made by x, y, z\n# v2\nid,name\n1,Ann\n2,Bo\n", want: idAndName},
		"title over text":       {text: "Staff list\n\nname,town\nAnn,Oslo\n", want: "name string, town string\nAnn|Oslo"},
		"title close over text": {text: "Staff list\nname,town\nAnn,Oslo\n", want: "name string, town string\nAnn|Oslo"},
		"title and no header":   {text: "Readings\n1,2,3\n4,5,6\n", want: "_c0 bigint, _c1 bigint, _c2 bigint\n1|2|3\n4|5|6"},
		"group names":           {text: "Who,,What,\nid,name,n,m\n1,Ann,2,3\n", want: "id bigint, name string, n bigint, m bigint\n1|Ann|2|3"},
		"blank lines first":     {text: "\n\nid,name\n1,Ann\n  \n2,Bo\n,\n,\n", want: idAndName, note: "2 rows of empty cells"},
		"gap after the header":  {text: "name,town\n\nAnn,Oslo\nBo,Rome\n", want: "name string, town string\nAnn|Oslo\nBo|Rome"},
		"sep after a BOM":       {text: "\ufeffsep=|\nid|name\n1|Ann\n2|Bo\n", want: idAndName},
		"given titles":          {text: "a,\"b\nc,d\nid,name\n1,Ann\n2,Bo\n", options: options{SkipLines: new(2)}, want: idAndName},

		"padded names":        {text: " id ,name \n1,Ann\n2,Bo\n", want: idAndName},
		"repeated names":      {text: "a,A,a_2,,a\n1,2,3,4,5\n", want: "a bigint, A_3 bigint, a_2 bigint, _c3 bigint, a_4 bigint\n1|2|3|4|5"},
		"unnamed index":       {text: ",name\n0,Ann\n1,Bo\n", want: "_c0 bigint, name string\n0|Ann\n1|Bo"},
		"unnamed text index":  {text: ",n\nAnn,1\nBo,2\n", want: "_c0 string, n bigint\nAnn|1\nBo|2"},
		"break in a name":     {text: "id,\"full\nname\"\n1,Ann\n", want: "id bigint, `full\nname` string\n1|Ann"},
		"years as names":      {text: "town,2023,2024\nOslo,5,6\nRome,7,8\n", want: "town string, `2023` bigint, `2024` bigint\nOslo|5|6\nRome|7|8"},
		"uneven years":        {text: "town,1990,2000,2024\nOslo,5,6,7\n", want: "town string, `1990` bigint, `2000` bigint, `2024` bigint\nOslo|5|6|7"},
		"dates as names":      {text: "town,2024-01-01\nOslo,5\n", want: "town string, `2024-01-01` bigint\nOslo|5"},
		"one year":            {text: "Ann,2000\nBo,3500\n", error: "line 1: this row could be the header"},
		"years as values":     {text: "Ann,1990,1991\nBo,1985,2001\n", want: "_c0 string, _c1 bigint, _c2 bigint\nAnn|1990|1991\nBo|1985|2001"},
		"headless with NA":    {text: "1,NA\n2,5\n", want: "_c0 bigint, _c1 string\n1|NA\n2|5"},
		"headless with code":  {text: "1,X7,2.5\n2,8,3.5\n", error: "set `header`"},
		"headless and sparse": {text: "Ann,,\nBo,x,5\nCy,y,6\n", want: "_c0 string, _c1 string, _c2 bigint\nAnn|∅|∅\nBo|x|5\nCy|y|6"},
		"headless addresses":  {text: "Ann,a@b.org\nBo,b@b.org\n", want: "_c0 string, _c1 string\nAnn|a@b.org\nBo|b@b.org"},
		"a name as a value":   {text: "field,kind\nsize,number\nfield,text\n", want: "field string, kind string\nsize|number\nfield|text"},
		"one row of values":   {text: "1,Ann", want: "_c0 bigint, _c1 string\n1|Ann"},
		"header again":        {text: "id,name\n1,Ann\n\ufeffid,name\n2,Bo\n", want: idAndName, note: "1 repeat of the header"},

		"all end in commas":     {text: "id,name,\n1,Ann,\n2,Bo,\n", want: idAndName},
		"header ends in comma":  {text: "id,name,\n1,Ann\n2,Bo\n", want: idAndName},
		"empty last column":     {text: "id,name\n1,\n2,\n", want: "id bigint, name string\n1|∅\n2|∅"},
		"one long row":          {text: "id,street,n\n1,a,2\n2,b, c,\n3,d,4\n", error: "line 3"},
		"first row long":        {text: "id,name\n1,Ann,x\n2,Bo\n3,Cy\n", error: "line 2"},
		"all rows long":         {text: "id,name\n1,Ann,x\n2,Bo,y\n", error: "line 2"},
		"all text rows long":    {text: "name,town\nAnn,Oslo,x\nBo,Rome,y\n", error: "line 2"},
		"short row":             {text: "id,name,n\n1,Ann,2\n2,Bo\n", error: `line 3: column "n", the row has 2 cells`},
		"most rows short":       {text: "id,name\n1\n2\n3,Cy\n", error: "line 2"},
		"padded rows":           {text: "id,name\n1\n2,Bo\n", options: options{PadRows: true}, want: "id bigint, name string\n1|∅\n2|Bo"},
		"lines count in quotes": {text: "Title\n\nid,name\r\n1,\"a\r\nb\nc\"\r\n2,x,y\r\n", error: "a.csv, line 7"},
		"two tables":            {text: "name,n\nAnn,1\nBo,2\n\nid,x,y\n1,2,3\n4,5,6\n7,8,9\n", error: "line 5"},
		"totals":                {text: "name,n\nAnn,1\nBo,2\nTotal,3\n", error: "line 4: the last row looks like totals"},
		"totals kept":           {text: "name,n\nAnn,1\nTotal,3\n", options: options{SkipFooter: new(0)}, want: "name string, n bigint\nAnn|1\nTotal|3"},
		"footer":                {text: "id,name\n1,Ann\n2,Bo\n\nTotal,2\n(2 rows)\n\n", options: options{SkipFooter: new(2)}, want: idAndName},
		"empty":                 {text: "\n", error: "the file is empty"},
		"empty with a schema":   {text: "", options: options{Schema: "id INT"}, want: "id int"},
		"a web page":            {text: "<!DOCTYPE html>\n<html>", error: "HTML"},
	})
}

func TestEncodings(t *testing.T) {
	runExamples(t, "csv", map[string]example{
		"big-endian mark":  {text: "\xfe\xff\x00n\x00\n\x00\xe9", options: options{Encoding: "latin1"}, want: "n string\né"},
		"UTF-8 mark wins":  {text: "\ufeffn\né", options: options{Encoding: "latin1"}, want: "n string\né"},
		"given":            {text: "n\n\x80 \xe9", options: options{Encoding: "windows-1252"}, want: "n string\n€ é"},
		"invalid":          {text: "n\na\n\xe9\n", error: "line 3: the byte 0xE9 is not valid UTF-8; set `encoding`"},
		"invalid name":     {text: "Title\n\nid,caf\xe9\n1,2\n", error: "line 3: the byte 0xE9"},
		"never a reject":   {text: "n\na\n\xe9\n", options: options{MaxRejects: "5"}, error: "line 3"},
		"invalid in given": {text: "n\na\n\x81\n", options: options{Encoding: "shift_jis"}, error: "line 3: some bytes"},
		"half a unit":      {text: "\xff\xfen\x00\n\x00a", error: "line 2"},
		"UTF-16, no mark":  {text: "i\x00d\x00\n\x001\x00\n\x00", error: "`encoding`"},
	})
}

func TestSeveralFiles(t *testing.T) {
	runExamples(t, "csv", map[string]example{
		"by name": {
			text: "id,name\n1,Ann\n", more: []string{"", "NAME;n;id\nBo;x;2.5\n"}, options: options{FileColumn: "file"},
			want: "id decimal(18,1), name string, n string, file string\n1.0|Ann|∅|a.csv\n2.5|Bo|x|c.csv", note: "c.csv adds the columns n",
		},
		"one settles the order": {text: "d\n01/02/2024\n", more: []string{"d\n13/02/2024\n"}, want: "d date\n2024-02-01\n2024-02-13"},
		"with JSON":             {text: "id,name\n1,Ann\n", more: []string{`{"name": "Bo", "id": 2}`}, want: idAndName},
		"a bad row's file":      {text: "id,name\n1,Ann\n", more: []string{"id,name\n2,Bo\n3,C,y\n"}, error: "b.csv, line 3"},
		"header in one only":    {text: "id,name\n1,Ann\n", more: []string{"2,Bo\n"}, error: "set `header`"},
		"the name is taken":     {text: "id,name\n1,Ann\n", options: options{FileColumn: "ID"}, error: "`file_column`"},
	})
}
