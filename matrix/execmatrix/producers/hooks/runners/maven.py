"""What Maven's reports cannot say, in the same words as for Gradle."""

from execmatrix.producers.hooks.runners import gradle

TABLE = gradle.TABLE
