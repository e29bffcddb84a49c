package scan

// OptionsByFormat gives the tests the options that each format says apply to it.
func OptionsByFormat() map[string][]string {
	options := map[string][]string{}
	for _, f := range formats {
		options[f.name] = f.options
	}
	return options
}
