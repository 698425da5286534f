"""LLVM IR in small: read it, edit it, verify it and print it."""

from irlab.ir import build as build
