// Package namelist abbreviates lists of names in messages.
package namelist

import (
	"fmt"
	"strings"
)

// Join joins the first maxCount names with commas, and appends the number of the others.
func Join(names []string, maxCount int) string {
	if len(names) <= maxCount {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxCount], ", "), len(names)-maxCount)
}
