package options

import (
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/java/jackson"
)

// Treatment is what Millrace does with an option.
type Treatment int

// The treatments.
const (
	Followed Treatment = iota
	// Harmless options change no answer.
	Harmless
	// Refused options are taken only with a value that changes nothing, if they have one.
	Refused
)

// Option is one row of a format's table.
type Option struct {
	Names     []string
	Treatment Treatment
	// Default and Meaning are for the docs.
	Default, Meaning string
	// set is nil for an option that the caller follows, or that is harmless.
	set setter
}

func follow(name, fallback, meaning string, set setter) Option {
	return Option{Names: []string{name}, Default: fallback, Meaning: meaning, set: set}
}

// or gives an option a second name, which counts where the first is not given.
func (o Option) or(name string) Option {
	o.Names = append(o.Names, name)
	return o
}

func harmless(names ...string) Option { return Option{Names: names, Treatment: Harmless} }

func refuse(name, except string) Option {
	option := Option{Names: []string{name}, Treatment: Refused, Default: except, set: refused}
	if except != "" {
		option.set = only(except)
	}
	return option
}

// These are the settings that bear on files. Each is given as an option of its own name.
const (
	TimePolicySetting      = "spark.sql.legacy.timeParserPolicy"
	CorruptColumnSetting   = "spark.sql.columnNameOfCorruptRecord"
	PruningSetting         = "spark.sql.csv.parser.columnPruning.enabled"
	IgnoreNullsSetting     = "spark.sql.jsonGenerator.ignoreNullFields"
	RebaseSetting          = "spark.sql.parquet.datetimeRebaseModeInRead"
	RebaseINT96Setting     = "spark.sql.parquet.int96RebaseModeInRead"
	InferPartitionsSetting = "spark.sql.sources.partitionColumnTypeInference.enabled"
)

// ExactOption is Millrace's own option of Hive's text.
const ExactOption = "millrace.exact"

// Tables has the options of each format. Where two rows set one value, the later one counts.
var Tables = map[contracts.StorageFormat][]Option{
	contracts.ParquetFiles:  slices.Concat(AllFiles, Parquet),
	contracts.CSVFiles:      slices.Concat(AllFiles, Lines, Records, CSVOnly),
	contracts.JSONFiles:     slices.Concat(AllFiles, Lines, Records, JSONOnly),
	contracts.TextFiles:     slices.Concat(AllFiles, Lines, TextOnly),
	contracts.HiveTextFiles: HiveText,
}

// Unread are options that programs often give, and that none of Spark's file formats reads.
var Unread = []string{
	"headers", "useHeader", "parserLib", "quoteMode", "treatEmptyValuesAsNulls", "overwriteSchema", "truncate",
}

// AllFiles are the options of every format that is named after USING.
var AllFiles = []Option{
	follow("basePath", "", "The folder below which partitions are discovered", nil),
	follow("pathGlobFilter", "", "Reads only the files whose names match", nil),
	follow("recursiveFileLookup", "`false`", "Reads all folders below, and discovers no partitions", nil),
	follow("modifiedAfter", "", "Reads only the files that were changed after a time", nil),
	follow("modifiedBefore", "", "Reads only the files that were changed before a time", nil),
	follow("partitionOverwriteMode", "The session's", "`static` or `dynamic`", nil),
	follow("timeZone", "The session's", "The zone of timestamps that name none, and of those written", setZone),
	follow(InferPartitionsSetting, "`true`", "With `false`, the partition columns that are discovered are `STRING`", nil),
	follow("maxRecordsPerFile", "The session's", "Starts another file after so many rows", nil),
	// With these Spark passes over a file where Millrace fails.
	harmless("ignoreCorruptFiles", "ignoreMissingFiles"),
}

// Parquet are the options of that format alone.
var Parquet = []Option{
	follow("mergeSchema", "`false`", "Takes the columns of all files, and not of one", nil),
	follow("compression", "`snappy`", "The codec of the files that are written", nil).or("parquet.compression"),
	follow("datetimeRebaseMode", "`CORRECTED`", "With `LEGACY` or `EXCEPTION`, a date before 1582 or a timestamp before "+
		"1900 is refused in a file that Spark did not write", setRebase).or(RebaseSetting),
	follow("int96RebaseMode", "`CORRECTED`", "The same", setRebase).or(RebaseINT96Setting),
	harmless("parquet.block.size", "parquet.page.size", "parquet.enable.dictionary"),
}

// Lines are the options of CSV, JSON and text.
var Lines = []Option{
	follow("compression", "`none`", "Of the files that are written: `gzip`, `deflate`, `snappy` or `lz4`",
		setCompression),
	follow("lineSep", "Any line end; `\\n` is written", "What ends a row", setLineSep),
}

// Records are the options of CSV and JSON.
var Records = []Option{
	follow("encoding", "`UTF-8`", "`ISO-8859-1` or `US-ASCII`; with `multiLine`, UTF-16 and UTF-32 are read too",
		setEncoding).or("charset"),
	follow("multiLine", "`false`", "A quoted cell of CSV may hold line breaks; a JSON file is one document",
		flag(func(o *Options) *bool { return &o.MultiLine })),
	follow("mode", "`PERMISSIVE`", "`DROPMALFORMED` or `FAILFAST`: see [malformed rows](#malformed-rows)", setMode),
	follow("columnNameOfCorruptRecord", "`_corrupt_record`", "The column that gets the text of a malformed row",
		text(func(o *Options) *string { return &o.CorruptColumn })).or(CorruptColumnSetting),
	follow("dateFormat", "`yyyy-MM-dd`", "A date's pattern",
		into(notEmpty, func(o *Options) *string { return &o.Times.DateFormat })),
	follow("timestampFormat", "`yyyy-MM-dd'T'HH:mm:ss.SSSXXX`", "A timestamp's pattern",
		into(notEmpty, func(o *Options) *string { return &o.Times.TimestampFormat })),
	follow("timestampNTZFormat", "`yyyy-MM-dd'T'HH:mm:ss.SSS`", "The pattern of a `TIMESTAMP_NTZ`",
		into(notEmpty, func(o *Options) *string { return &o.Times.NTZFormat })),
	follow("enableDateTimeParsingFallback", "`true` where no pattern is given",
		"Reads a time that does not fit its pattern as a cast would",
		into(optional(parseBool), func(o *Options) **bool { return &o.Times.Fallback })),
	follow(TimePolicySetting, "`CORRECTED`", "With `LEGACY`, a time that Spark may read leniently is refused",
		setTimePolicy),
	refuse("locale", "en-US"),
	{Names: []string{"samplingRatio"}, Treatment: Refused, Default: "1.0", set: setSamplingRatio},
	refuse("singleVariantColumn", ""),
}

// CSVOnly are the options of that format alone.
var CSVOnly = []Option{
	follow("sep", "`,`", "What parts the cells: one character or more",
		into(parseDelimiter, func(o *Options) *string { return &o.CSV.Delimiter })).or("delimiter"),
	follow("header", "`false`", "Each file starts with the names of the columns",
		flag(func(o *Options) *bool { return &o.CSV.Header })),
	follow("inferSchema", "`false`", "Infers the types, which are otherwise all `STRING`",
		flag(func(o *Options) *bool { return &o.CSV.InferSchema })),
	follow("preferDate", "`true`", "Infers `DATE` for a column of dates, and not `TIMESTAMP`",
		flag(func(o *Options) *bool { return &o.CSV.PreferDate })),
	follow("enforceSchema", "`true`", "With `false`, a header that differs from the columns' names is an error",
		flag(func(o *Options) *bool { return &o.CSV.EnforceSchema })),
	follow("quote", "`\"`", "The mark around a cell; empty for none",
		into(parseMark, func(o *Options) *byte { return &o.CSV.Quote })),
	follow("escape", "`\\`", "The mark before a quote in a quoted cell. RFC 4180 has `\"`",
		into(parseMark, func(o *Options) *byte { return &o.CSV.Escape })),
	follow("charToEscapeQuoteEscaping", "`escape`", "The mark before `escape` in a quoted cell",
		into(parseMark, func(o *Options) *byte { return &o.CSV.EscapeEscape })),
	follow("comment", "None", "The mark that starts a line to skip",
		into(parseMark, func(o *Options) *byte { return &o.CSV.Comment })),
	follow("unescapedQuoteHandling", "`STOP_AT_DELIMITER`", "With any other value, a stray quote is an error",
		into(oneOf("STOP_AT_DELIMITER", "STOP_AT_CLOSING_QUOTE", "BACK_TO_DELIMITER", "SKIP_VALUE", "RAISE_ERROR"),
			func(o *Options) *string { return &o.CSV.StrayQuotes })),
	follow("nullValue", "Empty", "The text of NULL. An empty cell without quotes is always NULL",
		text(func(o *Options) *string { return &o.CSV.Null })),
	follow("emptyValue", "Empty; `\"\"` is written", "What `\"\"` is read as, and what an empty string is written as",
		into(optional(asWritten), func(o *Options) **string { return &o.CSV.Empty })),
	follow("nanValue", "`NaN`", "Another text that is read as NaN", text(func(o *Options) *string { return &o.CSV.NaN })),
	follow("positiveInf", "`Inf`", "Another text that is read as infinity",
		text(func(o *Options) *string { return &o.CSV.PositiveInf })),
	follow("negativeInf", "`-Inf`", "Another text that is read as minus infinity",
		text(func(o *Options) *string { return &o.CSV.NegativeInf })),
	follow("ignoreLeadingWhiteSpace", "`false` to read, `true` to write", "Trims the start of each value",
		into(optional(parseBool), func(o *Options) **bool { return &o.CSV.TrimLeading })),
	follow("ignoreTrailingWhiteSpace", "`false` to read, `true` to write", "Trims the end of each value",
		into(optional(parseBool), func(o *Options) **bool { return &o.CSV.TrimTrailing })),
	follow("quoteAll", "`false`", "Writes every value in quotes", flag(func(o *Options) *bool { return &o.CSV.QuoteAll })),
	follow("escapeQuotes", "`true`", "Writes a value that holds a quote in quotes",
		flag(func(o *Options) *bool { return &o.CSV.EscapeQuotes })),
	follow("maxColumns", "20480", "A row with more cells is an error",
		into(parseCount, func(o *Options) *int { return &o.CSV.MaxColumns })),
	follow("maxCharsPerColumn", "No limit", "A longer cell is an error",
		into(parseCount, func(o *Options) *int { return &o.CSV.MaxChars })),
	follow("columnPruning", "`true` without `multiLine`", "Judges a row by the columns that the query uses",
		into(optional(parseBool), func(o *Options) **bool { return &o.CSV.Pruning })),
	follow(PruningSetting, "`true`", "The default of `columnPruning`",
		flag(func(o *Options) *bool { return &o.CSV.PruningSetting })),
	follow("codec", "", "Another name of `compression`", setCompression),
	refuse("extension", "csv"),
	harmless("inputBufferSize"),
}

// JSONOnly are the options of that format alone.
var JSONOnly = []Option{
	follow("primitivesAsString", "`false`", "Infers `STRING` for every number and boolean",
		flag(func(o *Options) *bool { return &o.JSON.PrimitivesAsString })),
	follow("prefersDecimal", "`false`", "Infers `DECIMAL` for fractions, and not `DOUBLE`",
		flag(func(o *Options) *bool { return &o.JSON.PrefersDecimal })),
	follow("inferTimestamp", "`false`", "Infers `TIMESTAMP` for strings that are times",
		flag(func(o *Options) *bool { return &o.JSON.InferTimestamp })),
	follow("dropFieldIfAllNull", "`false`", "Infers no column for a key that never has a value",
		flag(func(o *Options) *bool { return &o.JSON.DropAllNull })),
	follow("allowSingleQuotes", "`true`", "Takes `'text'`", leniency(jackson.SingleQuotes)),
	follow("allowNonNumericNumbers", "`true`", "Takes `NaN` and `Infinity`", leniency(jackson.NonNumeric)),
	follow("allowComments", "`false`", "Takes Java's comments", leniency(jackson.Comments)),
	follow("allowUnquotedFieldNames", "`false`", "Takes keys without quotes", leniency(jackson.UnquotedKeys)),
	follow("allowNumericLeadingZeros", "`false`", "Takes `007`", leniency(jackson.LeadingZeros)),
	follow("allowUnquotedControlChars", "`false`", "Takes tabs and their like in a string",
		leniency(jackson.ControlCharacters)),
	follow("allowBackslashEscapingAnyCharacter", "`false`", "Takes a backslash before any character",
		leniency(jackson.AnyEscape)),
	follow("ignoreNullFields", "`true`", "Leaves the keys of NULL values out of what is written",
		flag(func(o *Options) *bool { return &o.JSON.IgnoreNulls })).or(IgnoreNullsSetting),
	refuse("writeNonAsciiCharacterAsCodePoint", "false"),
	refuse("pretty", "false"),
	refuse("explodeEmbeddedArray", ""),
	harmless("useUnsafeRow"),
}

// TextOnly are the options of that format alone.
var TextOnly = []Option{
	follow("wholetext", "`false`", "Reads each file as one row", flag(func(o *Options) *bool { return &o.MultiLine })),
	refuse("encoding", "UTF-8"),
}

// HiveText are the properties of LazySimpleSerDe.
var HiveText = []Option{
	follow("field.delim", "`\\001`", "`FIELDS TERMINATED BY`",
		hiveByte(func(o *Options) *byte { return &o.Hive.Delimiters[0] })).or("serialization.format"),
	// Hive 2, which Spark has, reads only this spelling.
	follow("colelction.delim", "`\\002`", "`COLLECTION ITEMS TERMINATED BY`", //nolint:misspell // Hive's own
		hiveByte(func(o *Options) *byte { return &o.Hive.Delimiters[1] })),
	follow("mapkey.delim", "`\\003`", "`MAP KEYS TERMINATED BY`",
		hiveByte(func(o *Options) *byte { return &o.Hive.Delimiters[2] })),
	follow("escape.delim", "None", "`ESCAPED BY`", setHiveEscape),
	follow("serialization.null.format", "`\\N`", "`NULL DEFINED AS`",
		text(func(o *Options) *string { return &o.Hive.Null })),
	follow("serialization.escape.crlf", "`false`", "Escapes line breaks too, as `\\n` and `\\r`",
		hiveFlag(func(o *Options) *bool { return &o.Hive.EscapesLineEnds })),
	follow("serialization.last.column.takes.rest", "`false`", "The last column takes the rest of the line",
		hiveFlag(func(o *Options) *bool { return &o.Hive.LastTakesRest })),
	follow("serialization.encoding", "`UTF-8`", "`ISO-8859-1` or `US-ASCII`", setEncoding),
	follow("skip.header.line.count", "0", "Spark reads these lines as rows, and so does Millrace, with a note",
		setSkippedLines).or("skip.footer.line.count"),
	follow("user.timezone", "The job's", "The zone of the timestamps, which in Spark is the JVM's", setZone),
	follow(contracts.SerDeOption, "`LazySimpleSerDe`", "`ROW FORMAT SERDE`, which may also name `OpenCSVSerde`",
		setSerDe),
	follow("separatorChar", "`,`", "What parts the cells of `OpenCSVSerde`",
		openCSVByte(func(o *Options) *byte { return &o.Hive.OpenCSV.Separator })),
	follow("quoteChar", "`\"`", "Its mark around a cell",
		openCSVByte(func(o *Options) *byte { return &o.Hive.OpenCSV.Quote })),
	follow("escapeChar", "`\\` to read, `\"` to write", "Its mark before a quote",
		openCSVByte(func(o *Options) *byte { return &o.Hive.OpenCSV.Escape })),
	follow(ExactOption, "`true`", "With `false`, a value that holds a delimiter is written as it is",
		hiveFlag(func(o *Options) *bool { return &o.Hive.Exact })),
	refuse("timestamp.formats", ""),
	refuse("hive.lazysimple.extended_boolean_literal", "false"),
	harmless("line.delim", "collection.delim", "quote.delim"),
}
