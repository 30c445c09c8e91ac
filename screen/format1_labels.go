package screen

// addFormat1Labels records the input settings that a format 1 model omitted because they were the defaults: an FCS
// file's first data set, uncompensated. Only a model that names its measured variable was read from files.
func addFormat1Labels(labels map[string]string) {
	if labels["value"] == "" {
		return
	}
	labels["--data-set"] = "1"
	if labels["--compensate"] == "" {
		labels["--compensate"] = "false"
	}
}
