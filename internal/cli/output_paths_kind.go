package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/spf13/pflag"

	"github.com/dirigo/dirigo/internal/atomicfile"
)

// maxSignatureBytes is the length of the file prefix that is matched against a signature.
const maxSignatureBytes = 64 << 10

// An outputKind is a type of file that the command writes. Only a file of the same kind may be replaced.
type outputKind struct {
	description string
	signature   string // a regular expression that matches the start of such a file
}

// outputFlags are the flags, of any command, whose value is an output file.
var outputFlags = []struct {
	name string
	kind outputKind
}{
	{"save", outputKind{"a saved model", `\s*\{\s*"dirigo"\s*:\s*"model"`}},
	{"draws", outputKind{"a table of draws", `\.chain,\.iteration\b`}},
	{"distances", distancesKind},
	{"report", outputKind{"a Dirigo report", `(?is)<!doctype html>.*Dirigo</title>`}},
}

// figureKinds are the kinds of the figures of --plots, by format.
var figureKinds = map[string]outputKind{
	"svg": {"an SVG figure", `<svg\b`},
	"png": {"a PNG figure", `.PNG\r\n`},
	"pdf": {"a PDF figure", `%PDF-`},
}

// captionsKind is that of captionsFile, whose records are a figure's name, title and caption.
var captionsKind = outputKind{"a list of captions", `[^\s,]+\n.+\n.*\n(\n|$)`}

// checkExistingFile returns an error if path is a non-empty regular file of another kind.
func (k outputKind) checkExistingFile(path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil //nolint:nilerr // checkOutputs reports a path that is not writable
	}
	file, err := os.Open(path)
	if err != nil {
		return atomicfile.WrapWriteError(path, err)
	}
	defer func() { _ = file.Close() }() // opened read-only
	head, err := io.ReadAll(io.LimitReader(file, maxSignatureBytes))
	if err == nil && !regexp.MustCompile(`\A(?:`+k.signature+`)`).Match(head) {
		err = fmt.Errorf("it exists and is not %s; name another file, or remove it", k.description)
	}
	if err != nil {
		return atomicfile.WrapWriteError(path, err)
	}
	return nil
}

// checkOutputFlags returns an error if an output flag names a file of another kind, or the table of --samples or
// --populations. It runs before every command. args are the positional arguments.
func checkOutputFlags(flags *pflag.FlagSet, args []string) error {
	sampleSheet, _ := flags.GetString("samples") // a flag that the command lacks is empty
	populations, _ := flags.GetString("populations")
	inputs := append([]string{sampleSheet, populations}, args...)
	for _, output := range outputFlags {
		path, _ := flags.GetString(output.name)
		existing, err := os.Stat(path)
		if err == nil && isInput(existing, inputs) {
			return atomicfile.WrapWriteError(path, errIsInput)
		}
		if err := output.kind.checkExistingFile(path); err != nil {
			return cmp.Or(checkOutputs(inputs, path), err) // the first error is the more specific
		}
	}
	return nil
}
