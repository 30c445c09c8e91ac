// Package apitest holds the tests that span the public packages: what they import, that another
// module can use them, and that edge-case arguments do not make them panic.
package apitest
