// Fills in an XForm with JavaRosa, the engine of ODK Collect.
//
// Each line of the input is a respondent: steps such as "used_private=1", in order, with spaces
// between. "~" in place of "=" saves a value unchecked, as Collect does on paging back. Each line of
// the output is a tab-separated record of that respondent: the steps that the form refused, whether
// it may be finalised, the draft, and the submission.

import static org.javarosa.form.api.FormEntryController.*;

import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.javarosa.core.model.*;
import org.javarosa.core.model.data.*;
import org.javarosa.core.model.data.helper.Selection;
import org.javarosa.core.model.instance.*;
import org.javarosa.core.services.PropertyManager;
import org.javarosa.core.util.MathUtils;
import org.javarosa.form.api.*;
import org.javarosa.model.xform.*;
import org.javarosa.xform.util.XFormUtils;
import org.opendatakit.validate.StubPropertyManager;

public class FillForms {
  public static void main(String[] arguments) throws Exception {
    new XFormsModule().registerModule();
    PropertyManager.setPropertyManager(new StubPropertyManager());
    MathUtils.getRand().setSeed(1);
    FormDef form = XFormUtils.getFormFromInputStream(new FileInputStream(arguments[0]));
    TreeElement blank = form.getMainInstance().getRoot().deepCopy(true);
    try (var in = new BufferedReader(new InputStreamReader(System.in));
        var out = new PrintWriter(arguments[1], StandardCharsets.UTF_8)) {
      for (String line; (line = in.readLine()) != null; ) {
        form.getMainInstance().setRoot(blank.deepCopy(true));
        form.initialize(true, new InstanceInitializationFactory());
        var entry = new FormEntryController(new FormEntryModel(form));
        var refused = new ArrayList<String>();
        for (String step : line.split(" ")) {
          if (!step.isEmpty() && !answer(entry, step)) refused.add(step);
        }
        String valid = String.valueOf(form.validate() == null);
        out.println(
            String.join("\t", String.join(" ", refused), valid, xml(form, false), xml(form, true)));
      }
    }
  }

  /** Page from the start to the question, as a respondent must, and answer it if it is shown. */
  static boolean answer(FormEntryController entry, String step) {
    String[] parts = step.split("[=~]", -1);
    entry.jumpToIndex(FormIndex.createBeginningOfFormIndex());
    for (int event; (event = entry.stepToNextEvent()) != EVENT_END_OF_FORM; ) {
      if (event != EVENT_QUESTION) continue;
      FormEntryPrompt prompt = entry.getModel().getQuestionPrompt();
      if (prompt.getIndex().getReference().getNameLast().equals(parts[0])) {
        IAnswerData value = value(prompt, parts[1]);
        if (!step.contains("~")) return entry.answerQuestion(value, true) == ANSWER_OK;
        entry.saveAnswer(value, true);
        return true;
      }
    }
    return false;
  }

  static IAnswerData value(FormEntryPrompt prompt, String text) {
    if (text.isEmpty()) return null;
    if (prompt.getDataType() == Constants.DATATYPE_DECIMAL) {
      return new DecimalData(Double.parseDouble(text));
    }
    if (prompt.getControlType() != Constants.CONTROL_SELECT_ONE) return new StringData(text);
    var choices = prompt.getSelectChoices().stream().filter(each -> each.getValue().equals(text));
    return new SelectOneData(new Selection(choices.findFirst().orElseThrow()));
  }

  static String xml(FormDef form, boolean relevantOnly) throws IOException {
    byte[] bytes = new XFormSerializingVisitor(relevantOnly).serializeInstance(form.getInstance());
    return new String(bytes, StandardCharsets.UTF_8).replace("\n", "");
  }
}
