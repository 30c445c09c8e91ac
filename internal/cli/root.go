// Package cli is the dirigo command: flags, progress and exit statuses, with a file per command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/jsonout"
	"github.com/dirigo/dirigo/internal/output/tabular"
)

// app holds the streams and the flags that every command shares.
type app struct {
	args           []string // the command line as typed
	stdin          io.Reader
	stdout, stderr io.Writer

	seed      uint64
	threads   int
	json, csv bool

	argsValidated bool // the command line was accepted, so a later error is not a usage error
}

// Run runs the command with the given arguments and returns its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{args: args, stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.newRootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	status := statusError
	exit, hasStatus := errors.AsType[*exitError](err)
	switch {
	case errors.Is(err, context.Canceled):
		status = statusInterrupted
		err = errors.New("interrupted")
	case hasStatus:
		status = exit.status
	case !a.argsValidated:
		status = statusUsage
	}
	for i, line := range strings.Split(strings.TrimSpace(formatError(err)), "\n") {
		if i == 0 {
			line = "dirigo: " + line
		}
		fmt.Fprintln(stderr, display.EscapeControls(strings.ReplaceAll(line, "\t", "  ")))
	}
	if status == statusUsage {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return status
}

func (a *app) newRootCommand() *cobra.Command {
	root := newParentCommand("dirigo", "Bayesian inference when each thing observed is itself a distribution",
		a.newDensityCommand(), a.newSimplexCommand(), a.newInspectCommand())
	root.Long = formatLongHelp(`dirigo density fit times.csv --subject subject --value rt_ms`, root.Short+".")
	root.Version = getVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		if err := checkRepeatedFlags(cmd, a.args); err != nil {
			return err
		}
		if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		if a.json && a.csv {
			return errors.New("choose one of --json and --csv")
		}
		if a.threads < 0 {
			return errors.New("--threads must not be negative")
		}
		if a.threads == 0 {
			a.threads = runtime.GOMAXPROCS(0)
		}
		a.argsValidated = true
		return checkOutputFlags(cmd.Flags(), args)
	}
	flags := root.PersistentFlags()
	flags.Uint64Var(&a.seed, "seed", 1, "fixes the result, whatever --threads is")
	flags.IntVar(&a.threads, "threads", 0, "how many cores to use (default all)")
	flags.BoolVar(&a.json, "json", false, "print one JSON object")
	flags.BoolVar(&a.csv, "csv", false, "print the main table as CSV")
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	addBuiltInCommands(root)
	return root
}

// addBuiltInCommands adds cobra's help and completion commands, each with an example.
func addBuiltInCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for path, example := range map[string]string{
		"help":                  "dirigo help density fit",
		"completion":            "source <(dirigo completion bash)",
		"completion bash":       "source <(dirigo completion bash)",
		"completion zsh":        "source <(dirigo completion zsh)",
		"completion fish":       "dirigo completion fish | source",
		"completion powershell": "dirigo completion powershell | Out-String | Invoke-Expression",
	} {
		cmd, _, err := root.Find(strings.Fields(path))
		if err == nil {
			cmd.Long = formatLongHelp(example, cmd.Long)
		}
	}
}

// A printable is a result that formats itself.
type printable interface {
	WriteText(io.Writer) error
	WriteJSON(io.Writer) error
}

// printResult writes a printable to standard output, with the result of newTable as its CSV.
func (a *app) printResult(result printable, newTable func() tabular.Table) error {
	writeCSV := func(w io.Writer, _ printable) error { return newTable().WriteCSV(w) }
	writeText := func(w io.Writer, p printable) error { return p.WriteText(w) }
	writeJSON := func(w io.Writer, p printable) error { return p.WriteJSON(w) }
	return writeResult(a, result, writeText, writeJSON, writeCSV)
}

// writeResult writes result to standard output in the format that --json and --csv select.
func writeResult[R any](a *app, result R, writeText, writeJSON, writeCSV func(io.Writer, R) error) error {
	switch {
	case a.json:
		return writeJSON(jsonout.NewVersionedWriter(a.stdout), result)
	case a.csv:
		return writeCSV(a.stdout, result)
	}
	return writeText(a.stdout, result)
}

// newParentCommand returns a command that only has subcommands. Running it without one is a usage error.
func newParentCommand(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short, SuggestionsMinimumDistance: 2}
	parent.Args = cobra.ArbitraryArgs
	parent.RunE = func(cmd *cobra.Command, args []string) error {
		var names []string
		for _, c := range commands {
			names = append(names, c.Name())
		}
		if len(args) == 0 {
			return newUsageError("name a command: %s", strings.Join(names, ", "))
		}
		return newUsageError("unknown command %q; the commands are %s", args[0], strings.Join(names, ", "))
	}
	parent.AddCommand(commands...)
	return parent
}

// formatLongHelp builds a command's long help, which begins with an example.
func formatLongHelp(example, text string) string {
	return "Example:\n  " + strings.ReplaceAll(example, "\n", "\n  ") + "\n\n" + text
}

// printWarnings prints warnings to standard error.
func (a *app) printWarnings(warnings ...string) {
	for _, w := range warnings {
		fmt.Fprintln(a.stderr, "warning:", display.EscapeControls(w))
	}
}

// release is set by the linker when an archive is built.
var release string

func getVersion() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}
