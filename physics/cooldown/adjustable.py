"""The base of the settings of rigs, cameras and calibrations."""

from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from ...errors import InputError


class Adjustable(BaseModel):
    """Validated settings that are changed by making a copy."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def but(self, **changes: object) -> Self:
        """A copy with some settings changed."""
        try:
            return self.model_validate(self.model_dump() | changes)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "extra_forbidden":
                known = ", ".join(type(self).model_fields)
                raise InputError(f"There is no setting {problem['loc'][0]!r}. Choose from: {known}.") from None
            if not problem["loc"]:
                raise InputError(str(problem["ctx"]["error"])) from None
            raise InputError(f"{problem['loc'][0]} cannot be {problem['input']!r}. {problem['msg']}.") from None
