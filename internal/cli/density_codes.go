package cli

import (
	"fmt"

	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/input/subjects"
)

// prepareModelOptions applies the instrument's window to the model, and rejects missing-value codes that were read as values.
func prepareModelOptions(model *dpmix.Options, data *subjects.Data, files []string) error {
	data.SetDefaultTruncation(&model.Limits)
	if err := data.CheckMissingCodes(model.Scale, model.Limits, formatFlag); err != nil {
		return fmt.Errorf("%s: %w", subjects.DescribeFiles(files[0], len(files)), err)
	}
	return nil
}
