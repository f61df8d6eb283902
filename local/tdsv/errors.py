"""The one error that users see without a traceback."""


class InputError(Exception):
    """Something that the user can put right. Each argument is one problem, with its fix."""

    @property
    def problems(self) -> tuple[str, ...]:
        return self.args

    def __str__(self) -> str:
        return "\n".join(self.problems)
