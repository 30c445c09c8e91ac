package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/atomicfile"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/htmlout"
	"github.com/dirigo/dirigo/internal/output/render"
	"github.com/dirigo/dirigo/internal/parallel"
)

// captionsFile lists the figures in the directory of --plots.
const captionsFile = "captions.txt"

// figureFlags are --report and --plots. A command calls registerFlags, then validateFlags before it computes
// anything, and writeDocument with its result.
type figureFlags struct {
	app                       *app
	cmd                       *cobra.Command
	reportPath, plotDirectory string
	formats                   []string
	inputPaths, outputPaths   []string // the paths that a figure must not overwrite
}

func (f *figureFlags) registerFlags(a *app, cmd *cobra.Command) {
	f.app = a
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringVar(&f.reportPath, "report", "", "write a report to `FILE.html`: one page, which works offline")
	flags.StringVar(&f.plotDirectory, "plots", "", "write each figure to the directory `DIR`")
	flags.StringSliceVar(
		&f.formats,
		"plot-format",
		[]string{"svg"},
		"the `FORMATS` of --plots: svg, png or pdf, or several",
	)
}

func (f *figureFlags) isRequested() bool { return f.reportPath != "" || f.plotDirectory != "" }

// validateFlags validates the figure flags, and applies checkOutputs to the figures and the other outputs together.
func (f *figureFlags) validateFlags(inputs []string, outputs ...string) error {
	for i, format := range f.formats {
		f.formats[i] = strings.ToLower(strings.TrimSpace(format))
		if !slices.Contains([]render.Format{render.SVG, render.PNG, render.PDF}, render.Format(f.formats[i])) {
			return newUsageError("--plot-format %q is not svg, png or pdf", format)
		}
	}
	f.formats = slices.Compact(slices.Sorted(slices.Values(f.formats)))
	extension := strings.ToLower(filepath.Ext(f.reportPath))
	switch {
	case f.plotDirectory == "" && f.cmd.Flags().Changed("plot-format"):
		return newUsageError("--plot-format needs a directory; name one with --plots")
	case len(f.formats) == 0:
		return newUsageError("--plot-format needs svg, png or pdf")
	case f.reportPath != "" && extension != ".html" && extension != ".htm":
		// This also prevents "--report a.csv b.csv" from overwriting a file that was meant as an input.
		return newUsageError("--report writes a web page; give %s a name that ends in .html", f.reportPath)
	case f.plotDirectory == "-":
		return newUsageError("--plots writes several files; name a directory")
	}
	f.inputPaths = inputs
	f.outputPaths = append(outputs, f.reportPath)
	if f.plotDirectory == "" {
		return checkOutputs(inputs, f.outputPaths...)
	}
	return f.checkPlotDirectory()
}

// checkPlotDirectory creates the directory of --plots for the duration of the checks, since the other
// outputs may be inside it.
func (f *figureFlags) checkPlotDirectory() error {
	removeEmptyDirectories, err := atomicfile.CreateDirectory(f.plotDirectory)
	defer removeEmptyDirectories()
	if err != nil {
		return atomicfile.WrapWriteError(f.plotDirectory, err)
	}
	info, err := os.Stat(f.plotDirectory)
	if err == nil && isInput(info, f.inputPaths) {
		return fmt.Errorf("cannot write to %s: it is an input; name another directory", f.plotDirectory)
	}
	captionsPath := filepath.Join(f.plotDirectory, captionsFile)
	if err := checkOutputs(f.inputPaths, append(f.outputPaths, captionsPath)...); err != nil {
		return err
	}
	return captionsKind.checkExistingFile(captionsPath)
}

// writeDocument writes the document that newDocument returns, if --report or --plots was given.
func (f *figureFlags) writeDocument(
	newDocument func(context.Context, htmlout.RunInfo) (*htmlout.Document, error),
) error {
	if !f.isRequested() {
		return nil
	}
	ctx := f.cmd.Context()
	a := f.app
	document, err := newDocument(
		ctx,
		htmlout.RunInfo{Version: getVersion(), Command: quoteCommandLine(a.args), Seed: a.seed, Threads: a.threads},
	)
	if err == nil && f.plotDirectory != "" {
		err = f.writePlots(ctx, document)
	}
	if err == nil && f.reportPath != "" {
		err = atomicfile.WriteFile(f.reportPath, func(w io.Writer) error { return document.WriteHTML(ctx, w) })
	}
	return err
}

func (f *figureFlags) writePlots(ctx context.Context, document *htmlout.Document) error {
	removeEmptyDirectories, err := atomicfile.CreateDirectory(f.plotDirectory)
	defer removeEmptyDirectories()
	if err != nil {
		return atomicfile.WrapWriteError(f.plotDirectory, err)
	}
	figures := document.ListFigures()
	captions := make([]string, len(figures))
	unsupportedTexts := make([][]string, len(figures))
	err = parallel.RunTasks(ctx, f.app.threads, len(figures), func(_, i int) error {
		plot := figures[i]()
		captions[i] = fmt.Sprintf(
			"%s\n%s\n%s\n",
			plot.Name,
			display.EscapeControls(plot.Title),
			display.EscapeControls(plot.Caption),
		)
		for _, format := range f.formats {
			path := filepath.Join(f.plotDirectory, plot.Name+"."+format)
			if err := checkOutputs(slices.Concat(f.inputPaths, f.outputPaths), path); err != nil {
				return err
			}
			if err := figureKinds[format].checkExistingFile(path); err != nil {
				return err
			}
			err := atomicfile.WriteFile(path, func(w io.Writer) error {
				texts, err := render.WriteFigure(w, &plot, render.Format(format))
				unsupportedTexts[i] = append(unsupportedTexts[i], texts...)
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	texts := slices.Concat(unsupportedTexts...)
	if len(texts) > 0 {
		f.app.printWarnings(
			fmt.Sprintf(
				"the font of PNG and PDF figures cannot show some names, such as %q, so their characters are written as code points; --plot-format svg shows every script",
				texts[0],
			),
		)
	}
	return atomicfile.WriteFile(filepath.Join(f.plotDirectory, captionsFile), func(w io.Writer) error {
		_, err := io.WriteString(w, strings.Join(captions, "\n"))
		return err
	})
}

// quoteCommandLine returns the command line, quoted for a POSIX shell.
func quoteCommandLine(args []string) string {
	const safeCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"
	var line strings.Builder
	line.WriteString("dirigo")
	for _, arg := range args {
		if arg == "" || strings.Trim(arg, safeCharacters) != "" {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		line.WriteString(" " + arg)
	}
	return line.String()
}

// densityFigureFlags are the figure flags of density fit and density score.
type densityFigureFlags struct {
	figureFlags
	groupColumn string
}

func (f *densityFigureFlags) registerFlags(a *app, cmd *cobra.Command) {
	f.figureFlags.registerFlags(a, cmd)
	cmd.Flags().
		StringVar(&f.groupColumn, "plot-group", "", "the `COL` that sorts subjects into groups in the figures (default: references and others)")
}

func (f *densityFigureFlags) validateFlags(inputs []string, outputs ...string) error {
	if f.groupColumn != "" && !f.isRequested() {
		return newUsageError("--plot-group changes only the figures; add --report or --plots")
	}
	return f.figureFlags.validateFlags(inputs, outputs...)
}

// addGroupColumn returns columns plus the column of --plot-group: the attributes that the reader must retain.
func (f *densityFigureFlags) addGroupColumn(columns ...string) []string {
	if f.groupColumn == "" || slices.Contains(columns, f.groupColumn) {
		return columns
	}
	return append(columns, f.groupColumn)
}

func (f *densityFigureFlags) writeDensities(result analysis.DensityResult) error {
	return f.writeDocument(func(ctx context.Context, run htmlout.RunInfo) (*htmlout.Document, error) {
		return htmlout.NewDensityDocument(ctx, run, result, f.groupColumn)
	})
}
