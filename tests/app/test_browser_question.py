"""question.html in Chromium: alone, and pasted into a form."""

from urllib.parse import parse_qsl

import pytest

from form_engines import NUMBER, asked, has_chance, is_laplace

# Each respondent gets the question afresh, and its script finds the new one.
RESPONDENTS = """([count, steps]) => {
  const form = document.forms[0], code = form.querySelector("script").text;
  const script = new Function("addEventListener", code);
  form.querySelector("template").content.querySelector("style").remove();  // for speed
  document.body.hidden = true;
  const blank = form.querySelector("[data-noisegame-question]").outerHTML;
  return Array.from({length: count}, () => {
    const fresh = document.createElement("form");
    fresh.innerHTML = blank;
    document.body.replaceChildren(fresh);
    script(() => {});
    const root = fresh.firstChild.shadowRoot;
    for (const [selector, typed] of steps) {
      const control = root.querySelector(selector);
      if (typed === undefined) control.click();
      else control.value = typed, control.dispatchEvent(new Event("change", {bubbles: true}));
    }
    return Object.fromEntries(new FormData(fresh));
  });
}"""
YES, NO = ["[name=answer][value='1']"], ["[name=answer][value='0']"]


class Host:
    """A survey's page with questions pasted into its form. It is served by the test alone."""

    address = "http://localhost/"

    def __init__(self, browser):
        self.page, self.requests, self.errors = browser.new_page(), [], []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.route("**/*", self._serve)

    def _serve(self, route):
        self.requests.append(route.request)
        body = self.body if route.request.method == "GET" else "Thanks"
        route.fulfill(body=body, content_type="text/html; charset=windows-1252")

    def open(self, *questions):
        pasted = "".join(each.files["question.html"].decode() for each in questions)
        self.body = f"<!DOCTYPE html><form method=post>{pasted}<button id=send>Send</button></form>"
        self.page.goto(self.address)
        return self.page

    def reports(self, question, steps, count=2000, others=None):
        sent = self.open(question).evaluate(RESPONDENTS, [count, steps])
        assert all(each == {"used": each["used"], **(others or {})} for each in sent)
        return [each["used"] for each in sent]

    def send(self):
        with self.page.expect_navigation():
            self.page.locator("#send").click()
        return parse_qsl(self.requests[-1].post_data, keep_blank_values=True)

    def field(self):
        return self.page.locator("[name=used]").input_value()


@pytest.fixture
def host(browser):
    opened = Host(browser)
    yield opened
    opened.page.close()
    assert opened.errors == []
    assert {request.url for request in opened.requests} <= {Host.address}


def test_yes_and_no_have_the_planned_law_and_a_correction_counts(host):
    question = asked(design="forced", p_yes="1/3", p_no=0.05)
    assert has_chance(host.reports(question, [YES], 1500), 0.95)
    assert has_chance(host.reports(question, [YES, NO], 1500), 1 / 3)


@pytest.mark.parametrize(("sd", "step"), [(3, 0.1), (2000, 100)])
def test_a_number_gets_laplace_noise_and_none_of_its_digits_survive(host, sd, step):
    reports = host.reports(asked(NUMBER, noise_sd=sd), [["#number", "9"], ["#number", "3.14159"]])
    assert is_laplace(reports, 3.14159, sd, step)


def test_a_level_has_its_own_law_and_holds_once_the_question_is_seen(host):
    steps = [["[value='0.4']"], ["#ready"], ["[value='0.1']"], YES]
    assert has_chance(
        host.reports(asked(levels=[0.1, 0.4]), steps, 1500, {"used_level": "0.4"}), 0.6
    )
    steps = [["[value='8']"], ["#ready"], ["#number", "2"]]
    reports = host.reports(asked(NUMBER, levels=[0, 8]), steps, 1500, {"used_level": "8"})
    assert is_laplace(reports, 2, 8, 0.1)


def test_two_questions_by_keyboard_send_only_their_reports(host):
    page = host.open(asked(levels=[0, 0.4]), asked(NUMBER, name="drinks", noise_sd=50))
    page.evaluate(
        "heard = []; for (const k of ['input', 'keydown']) addEventListener(k, e => heard.push(k))"
    )
    assert not page.get_by_role("radio", name="Yes").count()
    for key in ("Tab", "Space", "Tab", "Enter", "ArrowDown", "Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("3.14159")
    assert page.get_by_role("group", name="Did you?").get_by_role("radio", name="No").is_checked()
    assert page.get_by_role("spinbutton", name="Did you?").input_value() == "3.14159"
    assert page.evaluate("heard") == ["keydown"]  # the first Tab, from outside
    assert page.evaluate("[localStorage.length, sessionStorage.length, document.cookie]") == [
        0,
        0,
        "",
    ]
    assert not page.get_by_role("status").count()
    *sent, (name, number) = host.send()
    assert (sent, name) == ([("used", "0"), ("used_level", "0")], "drinks")
    assert float(number).is_integer()
    assert len(host.requests) == 2
    page.go_back()
    assert (host.field(), page.get_by_role("spinbutton").input_value()) == ("", "")


def test_going_back_to_an_answer_draws_no_second_report(host):
    box, seen = host.open(asked(NUMBER, noise_sd=50)).get_by_role("spinbutton"), set()
    for answer in "1212121":
        box.fill(answer)
        box.blur()
        seen.add((answer, host.field()))
    assert len(seen) == 2


def test_a_number_outside_the_range_stops_the_form_and_a_blank_does_not(host):
    page = host.open(asked(NUMBER, noise_sd=1))
    for answer in ("4", "10.5"):
        page.get_by_role("spinbutton").fill(answer)
        page.get_by_role("spinbutton").blur()
    page.locator("#send").click()
    assert page.get_by_role("alert").inner_text().strip() == "Give a number from -5 to 10."
    assert (host.field(), len(host.requests)) == ("", 1)
    page.get_by_role("spinbutton").fill("")
    page.get_by_role("spinbutton").blur()
    assert host.send() == [("used", "")]


def test_an_answer_can_be_withdrawn(host):
    page = host.open(asked(flip_chance=0.25))
    page.get_by_label("Yes").check()
    assert host.field() in ("0", "1")
    page.get_by_role("button", name="Clear my answer").click()
    assert host.send() == [("used", "")]


def test_the_designers_text_stays_text(host):
    text = '</template><script>x()</script><img src=//localhost/x> ${a} {{ 7*7 }} "é" هل 😀'
    question = asked(flip_chance=0.25, question=text, words={"yes": text, "no_script": text})
    assert host.open(question).get_by_role("group", name=text).get_by_label(text).count() == 1
    assert b"${" not in question.files["question.html"]


def test_the_file_alone_shows_what_would_be_sent_and_fits_a_phone(browser, tmp_path):
    page = browser.new_page()
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto((asked(flip_chance=0.25).save(tmp_path) / "question.html").as_uri())
    page.get_by_label("No").check()
    assert page.get_by_role("status").inner_text()[-6:] in ("used=0", "used=1")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.close()
