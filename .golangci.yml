version: "2"
linters:
  default: standard
  enable: [errorlint, unconvert, unparam, copyloopvar, intrange, nilerr]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
formatters:
  enable: [gofmt, goimports, golines]
  settings:
    goimports:
      local-prefixes: [github.com/dirigo/dirigo]
    golines:
      max-len: 120
