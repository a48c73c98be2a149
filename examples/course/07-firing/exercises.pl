% Lesson 7. The README says how to check your answers.

% 1. The heater should be high below 5, low from 5 to just under 15, and otherwise off.
%    The clauses are right. Put them in an order that works.
heater(_, off).
heater(Temp, low) :- Temp < 15.
heater(Temp, high) :- Temp < 5.

% 2. A Humidity above 100 means a broken sensor. Add a clause so that the rules abstain there.
fan(Humidity, on) :- Humidity > 80.
fan(_, off).

% 3. These rules open the door when Wind is missing. Keep it shut in that case,
%    and change no other answer.
door(Wind, open) :- \+ Wind > 40.
door(_, shut).
