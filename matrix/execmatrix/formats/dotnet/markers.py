"""The fixed messages of MSTest, NUnit and xUnit.net, which each of their formats passes on."""

from execmatrix.formats.base.markers import SETUP_BROKE, TIMED_OUT, base_name
from execmatrix.formats.base.status_map import Markers

# fmt: off
FAILURES = Markers(
    ("NUnit's `Test exceeded Timeout value of`",
     r"Test exceeded (?:Timeout|CancelAfter) value (?:of )?\d", TIMED_OUT),
    ("MSTest's `Test 'name' exceeded execution timeout period` or `timed out`",
     r"Test '[^\n]*?' (?:exceeded execution timeout period|timed out)", TIMED_OUT),
    ("xUnit.net's `Test execution timed out after`",
     r"(?:Xunit\.Sdk\.TestTimeoutException ?: )?Test execution timed out after \d", TIMED_OUT),
    ("NUnit's `OneTimeSetUp:`, `SetUp :`, `TearDown :` or `TestFixtureSetUp failed in`",
     r"OneTimeSetUp: |(?:SetUp|TearDown) : |(?:TestFixture|Parent )SetUp failed in ", SETUP_BROKE),
    ("MSTest's `Initialization method name threw exception`, also of a cleanup",
     r"(?:(?:Class |Assembly )?Initialization|TestCleanup|(?:Class|Assembly) Cleanup) method \S++ "
     r"(?:threw exception|failed)|Unable to create instance of class ", SETUP_BROKE),
    ("xUnit.net's `fixture type 'name' threw in` or `[Test Class Cleanup Failure`",
     r"(?:[\w.]++ ?: )?(?:One or more errors occurred\. \()?(?:Class|Collection|Assembly) fixture "
     r"type '[^'\n]*+' threw in |\[Test (?:\w++ )?Cleanup Failure", SETUP_BROKE),
)
# fmt: on


def portable_name(name: str) -> str:
    """The name of a suite, without the folder if it is an assembly."""
    return base_name(name) if name.lower().endswith((".dll", ".exe")) else name
