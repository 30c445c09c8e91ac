package subjects

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
)

// listFiles expands each directory in paths to the files below it, excluding the sample sheet.
func (r *reader) listFiles(paths []string) error {
	seen := map[string]bool{}
	addFile := func(path string, inDirectory bool) error {
		absolute, _ := filepath.Abs(path)
		sheet, _ := filepath.Abs(r.layout.Samples)
		if absolute == sheet && (inDirectory || len(paths) > 1) {
			return nil
		}
		if seen[absolute] {
			return fmt.Errorf("%s is given twice, which would count its values twice; give it once", path)
		}
		seen[absolute] = true
		r.files = append(r.files, schema.File{Path: path})
		return nil
	}
	for _, path := range paths {
		var err error
		info, _ := os.Stat(path)
		if path != "-" && info != nil && info.IsDir() {
			err = r.walkDirectory(path, addFile)
		} else {
			err = addFile(path, false)
		}
		if err != nil {
			return err
		}
	}
	if len(r.files) == 0 {
		return fmt.Errorf("there are no files of data in %s; check the path", raw.FormatList(paths))
	}
	assignSubjectNames(r.files)
	return nil
}

func (r *reader) walkDirectory(root string, addFile func(path string, inDirectory bool) error) error {
	var skipped []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		name := strings.ToLower(filepath.Base(path))
		isHidden := path != "." &&
			(strings.ContainsAny(name[:1], "._~") || name == "thumbs.db" || name == "desktop.ini")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case isHidden || entry.IsDir():
		case IsNonDataFile(name):
			skipped = append(skipped, path)
		default:
			return addFile(filepath.Join(root, filepath.FromSlash(path)), true)
		}
		return nil
	})
	if skipped != nil {
		r.addWarning("%s: these are not data, and were passed over: %s", root, raw.FormatList(skipped))
	}
	return err
}

var nonDataExtensions = []string{
	".md",
	".pdf",
	".png",
	".jpg",
	".svg",
	".html",
	".htm",
	".docx",
	".pptx",
	".xml",
	".wsp",
	".psydat",
	".log",
	".r",
	".py",
	".sh",
	".crc",
	".dirigo",
}

// IsNonDataFile reports whether a file's name marks it as a document or a script, which is skipped in a data
// directory.
func IsNonDataFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return strings.HasPrefix(name, "readme") || name == "captions.txt" ||
		slices.Contains(nonDataExtensions, filepath.Ext(name))
}

// assignSubjectNames names each file by its base name without extensions, and adds directories where names collide.
func assignSubjectNames(files []schema.File) {
	namers := []func(path string) string{
		func(path string) string { return schema.TrimDataExtensions(filepath.Base(path)) },
		func(path string) string {
			return filepath.Base(filepath.Dir(path)) + "/" + schema.TrimDataExtensions(filepath.Base(path))
		},
		filepath.ToSlash,
	}
	nameCounts := map[string]int{}
	for _, namer := range namers {
		for i := range files {
			f := &files[i]
			if f.Subject == "" || nameCounts[f.Subject] > 1 {
				f.Subject = raw.NormalizeLabel([]byte(namer(f.Path)))
				f.IsOnlyFile = len(files) == 1
			}
		}
		clear(nameCounts)
		for i := range files {
			if files[i].Path == "-" {
				files[i].Subject = "stdin"
			}
			nameCounts[files[i].Subject]++
		}
	}
}

// checkMergedSubjects reports the subjects that come from more files than others do, which suggests a reused
// identifier: in files that are shards or sessions of one study, all subjects span equally many. It returns an
// ambiguity error if the subject column was inferred and each file has one subject, and otherwise adds a warning.
func (r *reader) checkMergedSubjects() error {
	minFileCount := math.MaxInt
	for _, s := range r.orderedSubjects {
		minFileCount = min(minFileCount, s.fileCount)
	}
	var first *subjectBuilder
	var names []string
	for _, s := range r.orderedSubjects {
		if s.fileCount > minFileCount || s.fileCount > 1 && len(r.orderedSubjects) == 1 {
			first = cmp.Or(first, s)
			names = append(names, s.name)
		}
	}
	if first == nil {
		return nil
	}
	description := fmt.Sprintf("%s: the rows come from several files, such as %s and %s",
		formatShortList(slices.Compact(names)), first.firstPath, first.lastPath)
	column := r.data.Subject
	if r.layout.Subject != nil || r.layout.LikelySubject != "" || r.hasMultiSubjectFile || minFileCount > 1 ||
		column == "" {
		r.addWarning("%s, and were merged; to keep them apart, add %v", description, option.Subject.With("file"))
		return nil
	}
	return raw.NewAmbiguousInputError(option.Subject, []string{column, schema.None},
		"%s. Add %v to merge them, or %v to make each file a subject",
		description, option.Subject.With(raw.QuoteText(column)), option.Subject.With(schema.None))
}
